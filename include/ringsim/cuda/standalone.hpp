// Runs the kernels that `ringsim emit-cuda` prints, in a program that nvcc builds and that links no
// ringsim library. It uses the HostEndpoint and the shutdown that the simulator checks.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include <ringsim/cuda/runtime_adapter.hpp>
#include <ringsim/ring/shutdown.hpp>

namespace ring::standalone {

template <class Request, class Response>
class Kernel;

/// A program's ring kernels: add() each, and then start() them. Loading, allocating and freeing can
/// wait for running kernels, so do those before start() or after stop(). It is not thread-safe.
/// A CUDA error throws, and so does a wait that exceeds `patience`.
class Rings {
 public:
  Rings() = default;
  Rings(const Rings&) = delete;
  Rings& operator=(const Rings&) = delete;

  ~Rings() {
    try {
      stop();
    } catch (const std::exception&) {
      return;  // cudaFree would block on a kernel that has hung
    }
    for (const auto& ring : rings_) cudaStreamDestroy(ring->stream);
    for (void* memory : device_memory_) cudaFree(memory);
    for (void* memory : mapped_memory_) cudaFreeHost(memory);
  }

  /// The state starts as zeros. `Response` is void if the handler never replies.
  template <class Request, class Response = void>
  Kernel<Request, Response> add(const Description& description) {
    require(!has_started_, "add() was called after start()");
    require_size("Request", sizeof(Request), description.layout.request_bytes);
    if constexpr (!std::is_void_v<Response>) {
      require_size("Response", sizeof(Response), description.layout.reply_bytes);
    }
    return {*this, *rings_.emplace_back(create_ring(description))};
  }

  template <class Request, class Response = void, class State>
  Kernel<Request, Response> add(const Description& description, const State& state) {
    require_size("State", sizeof state, description.state_bytes);
    const auto kernel = add<Request, Response>(description);
    check(cudaMemcpy(rings_.back()->arguments.state, &state, sizeof state, cudaMemcpyHostToDevice));
    return kernel;
  }

  void start() {
    require(!has_started_, "start() was called twice");
    std::vector<hardware::Occupancy> residents;
    for (const auto& ring : rings_) {
      const hardware::Occupancy occupancy = query_occupancy(ring->description);
      if (const auto error = check_residency(occupancy, residents)) throw std::logic_error(*error);
      residents.push_back(occupancy);
      reserve_stack(ring->description, recursion_stack_bytes);
    }
    std::size_t zero = 0;
    void* arguments[] = {&zero};
    check(cudaLaunchKernel(warm_up<std::size_t>, 1, 1, arguments));
    check(cudaStreamSynchronize(nullptr));
    has_started_ = true;
    for (const auto& ring : rings_) launch(*ring);
  }

  /// Drains all kernels together, and then terminates them. Replies can be received afterwards.
  void stop() {
    detector_.invalidate();
    shut_down(endpoints_, detector_, [&](const auto& condition, const char*, auto) {
      const auto advance = [&] {
        if (!condition()) detector_.advance(endpoints_);
        return condition();
      };
      wait_until(advance, "the kernels to drain and terminate");
    });
    for (const auto& ring : rings_) check(cudaStreamSynchronize(ring->stream));
  }

  /// Collects every kernel's replies, metrics and alerts. Every wait does so too.
  void poll() {
    for (Endpoint* endpoint : endpoints_) {
      endpoint->collect([&](const wire::Event& event) {
        event.kind == wire::Event::Kind::metric ? deliver_event(event, on_metric)
                                                : deliver_event(event, on_alert);
      });
    }
    if (++poll_count_ % kPollsPerQuery == 0) query_streams();
  }

  /// The timeout of each wait.
  std::chrono::duration<double> patience = std::chrono::seconds(10);
  /// The stack that start() reserves for each thread, if a kernel has recursion or indirect calls.
  std::size_t recursion_stack_bytes = hardware::kRecursionStackBytes;
  std::function<void(const MetricEntry&)> on_metric;
  std::function<void(const KernelAlert&)> on_alert;

 private:
  template <class, class>
  friend class Kernel;

  static constexpr unsigned kPollsPerQuery = 1U << 14;

  using Endpoint = HostEndpoint<Memory>;
  struct Ring {
    Description description;
    RingArguments arguments;
    Endpoint endpoint;
    cudaStream_t stream = nullptr;
  };

  template <class Entry>
  static void deliver_event(const wire::Event& event,
                            const std::function<void(const Entry&)>& callback) {
    if (callback) callback(*reinterpret_cast<const Entry*>(event.bytes));
  }

  void* allocate(std::size_t bytes, bool mapped) {
    void* memory = nullptr;
    check(mapped ? cudaHostAlloc(&memory, bytes, cudaHostAllocMapped) : cudaMalloc(&memory, bytes));
    (mapped ? mapped_memory_ : device_memory_).push_back(memory);
    if (mapped) return std::memset(memory, 0, bytes);
    check(cudaMemset(memory, 0, bytes));
    return memory;
  }

  std::unique_ptr<Ring> create_ring(const Description& description) {
    const RingLayout& layout = description.layout;
    RingArguments arguments = allocate_rings(layout, [&](RingPart part, std::size_t bytes) {
      return reinterpret_cast<Address>(allocate(bytes, is_mapped(part)));
    });
    if (description.state_bytes != 0) arguments.state = allocate(description.state_bytes, false);
    if (layout.inbox_bytes != 0 && directory_ == nullptr) {
      directory_ = allocate(wire::kDirectorySlots * sizeof(wire::DirectoryEntry), false);
    }
    arguments.directory = static_cast<wire::DirectoryEntry*>(directory_);
    std::unique_ptr<Ring> ring(new Ring{
        description, arguments, {{reinterpret_cast<Address>(arguments.core)}, layout, arguments}});
    check(cudaStreamCreateWithFlags(&ring->stream, cudaStreamNonBlocking));
    return ring;
  }

  void launch(Ring& ring) {
    const Description& kernel = ring.description;
    const unsigned grid_size = kernel.layout.grid_size, block_size = kernel.layout.block_size;
    void* arguments[] = {&ring.arguments};
    Endpoint& endpoint = ring.endpoint;
    endpoint.set_state(KernelState::Active);
    check(kernel.layout.cooperative
              ? cudaLaunchCooperativeKernel(kernel.function, grid_size, block_size, arguments,
                                            kernel.shared_bytes, ring.stream)
              : cudaLaunchKernel(kernel.function, grid_size, block_size, arguments,
                                 kernel.shared_bytes, ring.stream));
    endpoints_.push_back(&endpoint);
    query_streams();
    wait_until([&] { return !endpoint.has_inbox() || endpoint.is_inbox_registered(); },
               "a kernel's start");
  }

  /// Detects a fault, and makes the driver submit a launch that it has batched.
  void query_streams() const {
    for (const auto& ring : rings_) {
      const cudaError_t status = cudaStreamQuery(ring->stream);
      if (status != cudaErrorNotReady) check(status);
    }
  }

  template <class Condition>
  void wait_until(const Condition& condition, const char* description) {
    if (condition()) return;
    const auto start = std::chrono::steady_clock::now();
    for (poll(); !condition(); poll()) {
      if (poll_count_ % kPollsPerQuery == 0 &&
          std::chrono::steady_clock::now() - start > patience) {
        throw std::runtime_error("the timeout (Rings::patience) of " +
                                 std::to_string(patience.count()) + " s expired in a wait for " +
                                 description);
      }
    }
  }

  std::vector<std::unique_ptr<Ring>> rings_;
  std::vector<Endpoint*> endpoints_;  // of the launched kernels
  QuiescenceDetector detector_;
  std::vector<void*> device_memory_, mapped_memory_;
  void* directory_ = nullptr;
  unsigned poll_count_ = 0;
  bool has_started_ = false;
};

/// A handle to one kernel, valid for the lifetime of its Rings.
template <class Request, class Response = void>
class Kernel {
 public:
  Kernel(Rings& rings, Rings::Ring& ring) : rings_(&rings), ring_(&ring) {}

  /// Waits while the input ring is full.
  void send(const Request* requests, std::size_t count) const {
    Rings::Endpoint& endpoint = ring_->endpoint;
    require(endpoint.get_state() == KernelState::Active,
            "send() was called before start() or after stop()");
    while (count > 0) {
      rings_->wait_until([&] { return endpoint.get_free_slot_count() > 0; }, "a free input slot");
      const std::size_t sent_count =
          endpoint.push(reinterpret_cast<const std::byte*>(requests), count);
      requests += sent_count;
      count -= sent_count;
    }
  }
  void send(const Request& request) const { send(&request, 1); }

  /// Replies arrive in the order of their requests.
  Response receive() const {
    ReplyQueue& replies = ring_->endpoint.get_replies();
    // The caller may next read a buffer that the handler wrote, so the reply's fence is awaited.
    const auto has_reply = [&] {
      return replies.get_ready_count() > 0 && ring_->endpoint.is_synchronized();
    };
    rings_->wait_until(has_reply, "a reply");
    Response reply;
    std::memcpy(&reply, replies.get_payloads(), sizeof reply);
    replies.pop(1);
    return reply;
  }

  auto try_receive() const {
    const ReplyQueue& replies = ring_->endpoint.get_replies();
    if (replies.get_ready_count() == 0) rings_->poll();
    return replies.get_ready_count() > 0 ? std::optional(receive()) : std::nullopt;
  }

  /// In device memory. Copy it out after stop().
  void* state() const { return ring_->arguments.state; }

 private:
  Rings* rings_;
  Rings::Ring* ring_;
};

}  // namespace ring::standalone
