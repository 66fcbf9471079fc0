// Reconstructs the queue operations of ring kernels from the atomic writes to their counters, so
// that the ring runtime needs no tracing code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <ringsim/host/observer.hpp>

#include "host/ring/kernel_summary.hpp"

namespace ring {

struct MessageQueue {
  std::string kernel;
  std::string message_name;  // "request", "reply"
  std::string buffer_name;   // "input ring"; empty if the queue reports no occupancy
  std::uint64_t capacity = 0;
};

struct QueueEvent {
  enum class Kind { enqueue, dequeue, occupancy };

  Kind kind{};
  std::size_t queue_index = 0;  // in TrafficDecoder::get_queues()
  std::uint64_t message_count = 0;
};

class TrafficDecoder {
 public:
  explicit TrafficDecoder(std::span<const KernelSummary> kernels);

  const std::vector<MessageQueue>& get_queues() const { return queues_; }
  /// Call it for every strong write, in order. The result is valid until the next call.
  std::span<const QueueEvent> decode_write(const sim::Event& event,
                                           const sim::Symbolizer& symbolizer);

 private:
  struct Ring {
    std::size_t queue_index = 0;
    std::uint64_t head = 0, tail = 0;
  };
  struct Kernel {
    bool has_independent_blocks = false;
    Ring requests, replies;
    std::size_t k2k_request_queue = 0, k2k_other_queue = 0;
    std::uint64_t in_flight_count = 0;
    std::uint64_t admission_counter = 0;
    std::set<sim::ThreadId> admitted_senders;  // that have not yet published their message
    std::set<sim::ThreadId> k2k_dispatchers;   // leaders whose next batch is from the inbox
  };

  void decode_control_write(Kernel& kernel, std::size_t offset, const sim::Event& event);
  void decode_admission_write(Kernel& kernel, const sim::Event& event);

  std::map<std::string, Kernel, std::less<>> kernels_;
  std::vector<MessageQueue> queues_;
  std::vector<QueueEvent> events_;
};

}  // namespace ring
