// The host's handle on a resident ring kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ringsim/host/handler.hpp>
#include <ringsim/host/names.hpp>
#include <ringsim/ring/wire.hpp>

namespace ring {

class ResidentKernel;
class Session;

namespace detail {

template <class T>
struct ValueType {
  using type = T;
};
template <class T, std::size_t kCount>
struct ValueType<T[kCount]> {
  using type = std::array<typename ValueType<T>::type, kCount>;
};

/// `T`, with std::array in place of a built-in array, which a function cannot return.
template <class T>
using ValueOf = typename ValueType<T>::type;

}  // namespace detail

template <class Response>
struct Reply {
  RequestId request = 0;
  detail::ValueOf<Response> value;
};

/// The aggregate of all entries with one name.
struct Metric {
  MetricKind kind{};
  std::uint64_t entries = 0;
  std::uint64_t sum = 0, least = 0, greatest = 0;
  MetricEntry latest;

  /// The sum of a counter or a throughput, and the latest of a gauge or a latency.
  std::uint64_t value() const {
    return kind == MetricKind::Counter || kind == MetricKind::Throughput ? sum : latest.value;
  }
};

struct Metrics {
  std::map<std::string, Metric, std::less<>> by_name;
  std::uint64_t dropped = 0;  // entries lost because the kernel's buffer was full
};

/// The untyped interface: messages are contiguous bytes, with the sizes of the handler's types.
/// Replies arrive in request order. Every blocking call collects the replies of all kernels, so
/// sending cannot deadlock on a full output ring.
class AnyKernel {
 public:
  const std::string& id() const;
  const AnyHandler& handler() const;

  /// Sends as many requests as there are free slots, and returns that count.
  std::size_t try_send_bytes(std::span<const std::byte> requests) const;
  /// Blocks until all requests are enqueued. If no slot can become free, that is a `hang`.
  void send_bytes(std::span<const std::byte> requests) const;

  /// Dequeues as many ready replies as fit, and returns that count. Unless `requests` is empty, it
  /// receives the request id of each reply.
  std::size_t try_receive_bytes(std::span<std::byte> replies,
                                std::span<RequestId> requests = {}) const;
  /// Blocks until `replies` is full. A reply that cannot arrive is an `expectation` finding.
  void receive_bytes(std::span<std::byte> replies, std::span<RequestId> requests = {}) const;
  /// Waits until `count` replies are ready. Returns false if all kernels become idle first.
  bool wait_for_replies(std::size_t count = 1) const;
  /// The number of replies that can be dequeued without blocking.
  std::size_t replies_ready() const;

  /// Passes queued and future replies to `sink` in order, instead of storing them. `sink` must not
  /// call the device. An empty function restores the queue.
  void on_reply(std::function<void(RequestId, std::span<const std::byte>)> sink) const;
  /// Calls `observer` for each future metric entry. It must not call the device.
  void on_metric(std::function<void(const MetricEntry&)> observer) const;

  std::uint64_t get_sent_count() const;
  std::uint64_t get_collected_count() const;  // including those still queued

  // An invalid transition throws Error, as does a send after request_termination().
  KernelState lifecycle() const;
  void activate() const;
  /// Later requests stay in the input ring until activate().
  void deactivate() const;
  /// The kernel processes all accepted messages, even if it is inactive, and then exits.
  void request_termination() const;
  /// Requests termination if necessary, and waits for it. Replies remain readable.
  void terminate() const;

  /// A non-blocking snapshot. Its fields are consistent once all kernels are idle.
  ControlBlock control_block() const;

  // The following methods first wait until all kernels are idle.
  void read_state(std::span<std::byte> into) const;
  const Metrics& metrics() const;
  const std::vector<KernelAlert>& alerts() const;
  /// Terminates the kernel, and returns the kernel-to-kernel messages that it never received. They
  /// are then no longer a finding when the device finishes.
  std::vector<MessageHeader> take_leftovers() const;

 private:
  friend class Device;
  AnyKernel(std::shared_ptr<Session> session, ResidentKernel& resident)
      : session_(std::move(session)), resident_(&resident) {}

  std::shared_ptr<Session> session_;
  ResidentKernel* resident_;
};

template <class Request, class Response = void, class State = void>
class Kernel : public AnyKernel {
 public:
  explicit Kernel(AnyKernel kernel) : AnyKernel(std::move(kernel)) {}

  void send(const Request& request) const { send_batch({&request, 1}); }
  bool try_send(const Request& request) const { return try_send_batch({&request, 1}) == 1; }
  void send_batch(std::span<const Request> requests) const { send_bytes(std::as_bytes(requests)); }
  std::size_t try_send_batch(std::span<const Request> requests) const {
    return try_send_bytes(std::as_bytes(requests));
  }

  detail::ValueOf<Response> receive() const { return receive_reply().value; }
  /// Also returns the request id.
  auto receive_reply() const {
    Reply<Response> reply{};
    receive_bytes(get_writable_bytes(reply.value), {&reply.request, 1});
    return reply;
  }
  auto try_receive() const {
    detail::ValueOf<Response> reply{};
    return try_receive_bytes(get_writable_bytes(reply)) == 1 ? std::optional(reply) : std::nullopt;
  }
  auto receive_batch(std::size_t count) const {
    std::vector<detail::ValueOf<Response>> replies(count);
    receive_bytes(std::as_writable_bytes(std::span(replies)));
    return replies;
  }
  /// Returns up to `limit` ready replies.
  auto try_receive_batch(std::size_t limit = SIZE_MAX) const {
    const std::size_t ready = replies_ready();
    return receive_batch(ready < limit ? ready : limit);
  }
  /// Waits until all kernels are idle, and returns all replies.
  auto receive_all() const {
    wait_for_replies(SIZE_MAX);
    return try_receive_batch();
  }

  /// Specify `As` if the Handler omits its State type.
  template <class As = State>
  detail::ValueOf<As> state() const {
    static_assert(!std::is_void_v<As>, "name the state's type: state<T>(), or Handler<..., T>");
    detail::ValueOf<As> value{};
    read_state(get_writable_bytes(value));
    return value;
  }

 private:
  template <class T>
  static std::span<std::byte> get_writable_bytes(T& value) {
    return std::as_writable_bytes(std::span(&value, 1));
  }
};

}  // namespace ring
