// Host-side state of one persistent kernel: its rings, lifecycle state, metrics and alerts. No
// method blocks on the kernel.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <ringsim/host/device.hpp>
#include <ringsim/ring/host_endpoint.hpp>

#include "host/device/backend.hpp"

namespace ring {

/// `origin` is the initial value of the head and tail counters.
RingLayout make_ring_layout(const AnyHandler& handler, std::uint64_t origin);

/// Adapts a Backend to the memory interface of HostEndpoint.
struct BackendMemory {
  Backend* backend;
  const std::string* kernel;

  static Backend::Order to_order(bool ordered) {
    return ordered ? Backend::Order::ordered : Backend::Order::relaxed;
  }
  std::uint64_t load(Address address, unsigned bytes, bool acquire) const {
    return backend->load(address, bytes, to_order(acquire));
  }
  void store(Address address, unsigned bytes, std::uint64_t value, bool release) const {
    backend->store(address, bytes, value, to_order(release));
  }
  void read(Address address, void* into, std::size_t bytes) const {
    backend->read(address, {static_cast<std::byte*>(into), bytes});
  }
  void write(Address address, const void* from, std::size_t bytes) const {
    backend->write(address, {static_cast<const std::byte*>(from), bytes});
  }
  [[noreturn]] void throw_protocol_error(const char* violation) const;
};

class ResidentKernel {
 public:
  /// `handler.config` gives the id and capacity. `directory` is the device's inbox directory.
  ResidentKernel(Backend& backend, AnyHandler handler, std::span<const std::byte> state,
                 const StartOptions& options, Address directory);
  ResidentKernel(const ResidentKernel&) = delete;

  void launch();

  const AnyHandler& get_handler() const { return handler_; }
  const std::string& get_id() const { return handler_.config.id; }
  std::size_t get_request_bytes() const { return layout_.request_bytes; }
  std::size_t get_reply_bytes() const { return layout_.reply_bytes; }
  HostEndpoint<BackendMemory>& get_endpoint() { return endpoint_; }

  KernelState get_lifecycle() const { return endpoint_.get_state(); }
  bool is_terminating() const { return endpoint_.is_terminating(); }
  /// `next` is Active, Deactivated or Terminating. Throws Error for an invalid transition.
  void set_lifecycle(KernelState next);

  /// Collects the published replies and events, and detects termination.
  void collect();
  void flush_replies_to_sink();
  void add_watches(std::vector<Watch>& watches) const;

  void read_state(std::span<std::byte> into);
  const Metrics& get_metrics();
  const std::vector<KernelAlert>& get_alerts() const { return alerts_; }
  /// Returns each message once. All kernels must be idle.
  std::vector<MessageHeader> take_unconsumed_messages();

  std::function<void(RequestId, std::span<const std::byte>)> reply_sink;
  std::function<void(const MetricEntry&)> metric_observer;

 private:
  RingArguments allocate(std::span<const std::byte> state, Address directory);
  void record_event(const wire::Event& event);

  Backend& backend_;
  const AnyHandler handler_;
  const RingLayout layout_;
  const RingArguments arguments_;
  HostEndpoint<BackendMemory> endpoint_;
  LaunchId launch_ = 0;
  Metrics metrics_;
  std::vector<KernelAlert> alerts_;
  bool unconsumed_messages_taken_ = false;
};

}  // namespace ring
