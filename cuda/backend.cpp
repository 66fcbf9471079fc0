// The Backend for a GPU.
#include "host/device/backend.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <format>
#include <map>
#include <thread>
#include <utility>

#include <ringsim/cuda/resources.hpp>

#include "cuda/context.hpp"
#include "cuda/failures.hpp"
#include "cuda/nvcc.hpp"
#include "host/frontend/program.hpp"
#include "host/system/text.hpp"

namespace ring::hardware {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A stream query costs as much as a round trip, so a wait polls this many times between queries.
constexpr unsigned kPollsPerQuery = 1U << 14;
/// After this time, a wait sleeps between queries.
constexpr auto kSpinTime = 20ms;
/// How long the destructor waits for kernels that were told to terminate.
constexpr auto kExitTimeout = 1s;

template <class Word>
std::atomic_ref<Word> get_atomic_word(Address address) {
  return std::atomic_ref<Word>(*reinterpret_cast<Word*>(address));
}

// Acquire and release are free on x86, and cheap relative to PCIe elsewhere.
std::uint64_t load_word(Address address, unsigned bytes) {
  return bytes == 4 ? get_atomic_word<std::uint32_t>(address).load(std::memory_order_acquire)
                    : get_atomic_word<std::uint64_t>(address).load(std::memory_order_acquire);
}

class CudaBackend final : public Backend {
 public:
  ~CudaBackend() override {
    try {
      // A trap disables the GPU for this process, so kernels first get time to exit.
      const auto deadline = Clock::now() + kExitTimeout;
      while (context_ && !running_.empty() && Clock::now() < deadline) query_running_kernels();
      if (context_ && running_.empty()) Context::recycle(std::move(context_));
      if (context_) release_context();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // A context that has faulted, or cannot be cleared, is destroyed instead.
    }
  }

  Address allocate(const Allocation& allocation) override {
    return call_driver([&]() -> Address {
      if (allocation.memory_kind == Allocation::MemoryKind::device) {
        return context_->allocate_device(allocation.bytes);
      }
      const auto start = reinterpret_cast<Address>(context_->allocate_mapped(allocation.bytes));
      mapped_.push_back({start, allocation.bytes});
      return start;
    });
  }

  void free(Address address) override {
    if (failure_) return;
    std::erase_if(mapped_, [&](const Mapping& mapping) { return mapping.start == address; });
    deferred_frees_.push_back(address);
    free_if_idle();
  }

  void write(Address address, std::span<const std::byte> bytes) override {
    if (is_mapped(address)) {
      std::ranges::copy(bytes, reinterpret_cast<std::byte*>(address));
    } else {
      call_driver([&] { context_->write(address, bytes); });
    }
  }

  void read(Address address, std::span<std::byte> bytes) override {
    if (is_mapped(address)) {
      std::copy_n(reinterpret_cast<const std::byte*>(address), bytes.size(), bytes.begin());
    } else {
      call_driver([&] { context_->read(address, bytes); });
    }
  }

  std::uint64_t load(Address address, unsigned bytes, Order) override {
    throw_if_failed();
    // A host that polls without waiting must detect a fault too.
    if (++load_count_ % kPollsPerQuery == 0) query_running_kernels();
    return load_word(address, bytes);
  }

  void store(Address address, unsigned bytes, std::uint64_t value, Order) override {
    throw_if_failed();
    if (bytes == 4) {
      get_atomic_word<std::uint32_t>(address).store(value, std::memory_order_release);
    } else {
      get_atomic_word<std::uint64_t>(address).store(value, std::memory_order_release);
    }
  }

  void await(std::span<const Watch> watches, std::string_view description) override {
    const auto changed = [](const Watch& w) { return load_word(w.address, w.bytes) != w.seen; };
    const auto has_ended = [&](LaunchId launch) { return !running_.contains(launch); };
    wait_until(
        [&] {
          return std::ranges::any_of(watches, changed) || std::ranges::any_of(polled_, has_ended);
        },
        kPollsPerQuery, description);
  }

  void load_program(const std::shared_ptr<const Program>& program) override {
    if (functions_.contains(program)) return;
    if (!running_.empty()) query_running_kernels();
    if (!running_.empty()) {
      throw Error(
          std::format("a GPU cannot load more code beside running kernels ({}); call "
                      "Device::load for each source or handler before the first is used",
                      format_running_names()));
    }
    const Image image = build_image(*program, gpu_.architecture);
    call_driver([&] { functions_.emplace(program, context_->load(image)); });
    clock_offset_ = context_->get_clock_offset();
  }

  LaunchId launch(const Launch& launch) override {
    load_program(launch.program);
    Handle function = functions_.at(launch.program).at(launch.kernel);
    std::vector<void*> arguments;
    arguments.reserve(launch.arguments.size());
    for (const auto& bytes : launch.arguments) {
      arguments.push_back(const_cast<std::byte*>(bytes.data()));
    }
    call_driver([&] {
      RunningKernel kernel{validate_launch(launch, function), launch.resident,
                           context_->acquire_stream()};
      const auto& [grid, block, shared_bytes, cooperative] = launch.shape;
      if (cooperative) {
        get_driver().launch_cooperative(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                        shared_bytes, kernel.stream, arguments.data());
      } else {
        get_driver().launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                            shared_bytes, kernel.stream, arguments.data(), nullptr);
      }
      running_.emplace(launch_count_, std::move(kernel));
    });
    query_running_kernels();  // makes the driver submit a launch that it has batched
    return launch_count_++;
  }

  void join(LaunchId launch) override {
    throw_if_failed();
    const auto kernel = running_.find(launch);
    if (kernel == running_.end()) return;
    wait_until([&] { return !running_.contains(launch); }, 1,
               "the end of " + kernel->second.occupancy.name);
    free_if_idle();
  }

  bool is_running(LaunchId launch) override {
    throw_if_failed();
    query_running_kernels();
    std::erase(polled_, launch);
    if (running_.contains(launch)) polled_.push_back(launch);
    return running_.contains(launch);
  }

  std::uint64_t nanoseconds() override { return read_host_time_ns() + clock_offset_; }
  unsigned choose(unsigned) override { return 0; }

  RunRecord record() override {
    RunRecord record;
    if (failure_) record.findings = {*failure_};
    return record;
  }

 private:
  struct Mapping {
    Address start;
    std::size_t bytes;
  };
  struct RunningKernel {
    Occupancy occupancy;
    bool resident;
    Handle stream;
  };

  void throw_if_failed() const {
    if (failure_) throw Failure({*failure_});
  }

  /// Returns false if kernels are still running. Their context then remains until the process
  /// exits.
  bool release_context() {
    mapped_.clear();
    std::unique_ptr<Context> context = std::move(context_);
    if (running_.empty() || context->abort_kernels()) return true;
    [[maybe_unused]] const Context* leaked_context = context.release();
    return false;
  }

  /// A failed assert traps, so its record takes precedence over `finding`.
  [[noreturn]] void fail(Finding finding) {
    const FailedAssert* record = context_->get_failed_assert();
    if (const auto bytes = context_->get_recursion_stack_bytes();
        bytes && finding.kind != FindingKind::hang) {
      finding.notes.push_back(
          std::format("A stack overflow is possible: the code has recursion or indirect calls, and "
                      "each thread has {} bytes of stack.",
                      *bytes));
    }
    failure_ = record != nullptr ? create_assertion_finding(*record) : std::move(finding);
    if (!release_context())
      failure_->notes.emplace_back(
          "It occupies the whole GPU, so it runs until its process exits.");
    throw Failure({*failure_});
  }

  /// Once a kernel has faulted, any call to the driver fails with that fault.
  template <class Action>
  auto call_driver(const Action& action) -> decltype(action()) {
    throw_if_failed();
    try {
      const Context::Scope scope(*context_);
      return action();
    } catch (const DriverError& error) {
      if (auto finding = create_fault_finding(error.result(), format_running_names()))
        fail(*std::move(finding));
      throw;
    }
  }

  bool is_mapped(Address address) const {
    return std::ranges::any_of(mapped_,
                               [&](const Mapping& m) { return address - m.start < m.bytes; });
  }

  std::string format_running_names() const {
    std::string names;
    for (const auto& [id, kernel] : running_) {
      names += (names.empty() ? "" : ", ") + kernel.occupancy.name;
    }
    return names;
  }

  /// Removes the kernels that have exited, and throws Failure if one has faulted.
  void query_running_kernels() {
    call_driver([&] {
      std::erase_if(running_, [&](const auto& entry) {
        Handle stream = entry.second.stream;
        if (get_driver().query_stream.try_call(stream) == Result::not_ready) return false;
        get_driver().synchronize_stream(
            stream);  // returns its error, and flushes its printf output
        context_->release_stream(stream);
        return true;
      });
    });
  }

  template <class Condition>
  void wait_until(const Condition& done, unsigned polls_per_query, std::string_view description) {
    throw_if_failed();
    for (const auto start = Clock::now();;) {
      for (unsigned poll = 0; poll < polls_per_query; ++poll) {
        if (done()) return;
      }
      const auto elapsed = Clock::now() - start;
      query_running_kernels();
      if (done()) return;
      if (running_.empty() || elapsed > timeout_) {
        fail(create_hang_finding(description, format_running_names(), timeout_));
      }
      if (elapsed > kSpinTime) std::this_thread::sleep_for(200us);
    }
  }

  void free_if_idle() {
    if (!running_.empty() || deferred_frees_.empty()) return;
    call_driver([&] {
      for (const Address address : std::exchange(deferred_frees_, {})) context_->free(address);
    });
  }

  /// Throws Error if the launch cannot run beside the running kernels.
  Occupancy validate_launch(const Launch& launch, Handle function) const {
    const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    if (launch.resident && blocking != nullptr && blocking == std::string_view("1")) {
      throw Error(std::format("with CUDA_LAUNCH_BLOCKING=1 the launch of {} would never return",
                              launch.name));
    }
    const LaunchShape& shape = launch.shape;
    int max_thread_count = 0, registers = 0, max_shared_bytes = 0, blocks = 0;
    get_driver().get_function_attribute(&max_thread_count, FunctionAttribute::max_threads,
                                        function);
    if (shape.block.volume() > static_cast<unsigned>(max_thread_count)) {
      get_driver().get_function_attribute(&registers, FunctionAttribute::registers, function);
      throw Error(
          std::format("{} has blocks of {} threads, and at {} registers per thread the limit is {}",
                      launch.name, shape.block.volume(), registers, max_thread_count));
    }
    constexpr auto kSharedLimit = FunctionAttribute::max_dynamic_shared_bytes;
    get_driver().get_function_attribute(&max_shared_bytes, kSharedLimit, function);
    if (shape.shared_bytes > static_cast<unsigned>(max_shared_bytes)) {
      get_driver().set_function_attribute(function, kSharedLimit, shape.shared_bytes);
    }
    get_driver().get_max_active_blocks(&blocks, function, shape.block.volume(), shape.shared_bytes);
    Occupancy occupancy{launch.name, shape.grid.volume(),
                        std::uint64_t{gpu_.multiprocessors} * blocks};

    std::vector<Occupancy> residents;
    for (const auto& [id, kernel] : running_) {
      if (kernel.resident) residents.push_back(kernel.occupancy);
    }
    Occupancy required = occupancy;
    if (!launch.resident && !shape.cooperative) required.block_count = 1;
    if (const auto error = check_residency(required, residents)) throw Error(*error);
    return occupancy;
  }

  const Seconds timeout_ = get_gpu_timeout();
  const Gpu& gpu_ = find_gpu();
  std::unique_ptr<Context> context_ = Context::acquire();  // null after a failure
  std::optional<Finding> failure_;

  std::vector<Mapping> mapped_;
  std::vector<Address> deferred_frees_;  // freed when no kernel runs
  std::map<std::shared_ptr<const Program>, std::vector<Handle>> functions_;
  std::map<LaunchId, RunningKernel> running_;
  std::vector<LaunchId> polled_;  // for which is_running last returned true
  LaunchId launch_count_ = 0;
  unsigned load_count_ = 0;
  std::uint64_t clock_offset_ = 0;
};

}  // namespace
}  // namespace ring::hardware

std::unique_ptr<ring::Backend> ring::make_cuda_backend() {
  hardware::find_gpu();
  find_nvcc();
  return std::make_unique<hardware::CudaBackend>();
}
