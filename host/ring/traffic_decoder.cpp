#include "host/ring/traffic_decoder.hpp"

#include <utility>

#include <ringsim/ring/wire.hpp>

namespace ring {
namespace {

using wire::InboxState;

constexpr std::size_t kInboxOffset = offsetof(wire::Core, inbox);
constexpr std::size_t kAdmissionOffset = kInboxOffset + offsetof(InboxState, admission_counter);
constexpr std::size_t kPostedOffset = kInboxOffset + offsetof(InboxState, others_posted);

std::uint64_t count_admitted_requests(std::uint64_t admission_counter) {
  return (admission_counter & ~InboxState::kClosed) / InboxState::kRequest;
}

std::uint64_t count_admitted_messages(std::uint64_t admission_counter) {
  return count_admitted_requests(admission_counter) + admission_counter % InboxState::kRequest;
}

}  // namespace

TrafficDecoder::TrafficDecoder(std::span<const KernelSummary> kernels) {
  for (const KernelSummary& kernel : kernels) {
    const RingKernelConfig& config = kernel.config;
    const auto add_queue = [&](const char* message_name, const char* buffer_name) {
      queues_.push_back({kernel.id, message_name, buffer_name, config.queue_capacity});
      return queues_.size() - 1;
    };
    const std::uint64_t origin = kernel.first_counter;
    kernels_[kernel.id] = {
        .has_independent_blocks = config.grid_size > 1 && !config.cooperative_groups,
        .requests = {add_queue("request", "input ring"), origin, origin},
        .replies = {add_queue("reply", "output ring"), origin, origin},
        .k2k_request_queue = add_queue("message", config.enable_k2k ? "inbox" : ""),
        .k2k_other_queue = add_queue("other message", "")};
  }
}

std::span<const QueueEvent> TrafficDecoder::decode_write(const sim::Event& event,
                                                         const sim::Symbolizer& symbolizer) {
  if (kernels_.empty()) return {};
  // A ring kernel's allocations are named "<id>.<part>".
  const auto [allocation, offset] = symbolizer.offset_of(event.address);
  const std::size_t dot = allocation.rfind('.');
  const auto position = kernels_.find(allocation.substr(0, dot));
  if (dot == std::string_view::npos || position == kernels_.end()) return {};
  Kernel& kernel = position->second;
  const std::string_view part = allocation.substr(dot + 1);

  events_.clear();
  if (part == "control") {
    decode_control_write(kernel, offset, event);
  } else if (part == "core" && offset == kAdmissionOffset) {
    decode_admission_write(kernel, event);
  } else if (part == "inbox_cells" || (part == "core" && offset == kPostedOffset)) {
    kernel.admitted_senders.erase(event.thread);
    events_.push_back({QueueEvent::Kind::enqueue,
                       part == "core" ? kernel.k2k_other_queue : kernel.k2k_request_queue, 1});
  }
  return events_;
}

void TrafficDecoder::decode_control_write(Kernel& kernel, std::size_t offset,
                                          const sim::Event& event) {
  using enum QueueEvent::Kind;
  Ring& ring = offset < offsetof(ControlBlock, output_head) ? kernel.requests : kernel.replies;
  switch (offset) {
    case offsetof(ControlBlock, input_head):
    case offsetof(ControlBlock, output_head):
      if (event.value != ring.head)
        events_.push_back({enqueue, ring.queue_index, event.value - ring.head});
      ring.head = event.value;
      break;
    case offsetof(ControlBlock, output_tail):
      events_.push_back({dequeue, ring.queue_index, event.value - ring.tail});
      [[fallthrough]];
    case offsetof(ControlBlock, input_tail): ring.tail = event.value; break;
    case offsetof(ControlBlock, messages_in_flight): {
      // A request counts as dequeued when its handler starts, before the tail frees its slot.
      const std::uint64_t previous = std::exchange(kernel.in_flight_count, event.value);
      const std::uint64_t running_count = kernel.has_independent_blocks ? previous : 0;
      if (event.value > running_count && kernel.k2k_dispatchers.erase(event.thread) == 0) {
        events_.push_back({dequeue, ring.queue_index, event.value - running_count});
      }
      return;
    }
    default: return;
  }
  events_.push_back({occupancy, ring.queue_index, ring.head - ring.tail});
}

void TrafficDecoder::decode_admission_write(Kernel& kernel, const sim::Event& event) {
  using enum QueueEvent::Kind;
  const std::uint64_t previous = std::exchange(kernel.admission_counter, event.value);
  const std::uint64_t count = count_admitted_messages(event.value);
  const std::uint64_t previous_count = count_admitted_messages(previous);
  events_.push_back({occupancy, kernel.k2k_request_queue, count});
  if (count > previous_count) kernel.admitted_senders.insert(event.thread);
  // A sender that finds the inbox full or closed undoes its increment, which is not a dequeue.
  if (count >= previous_count || kernel.admitted_senders.erase(event.thread) != 0) return;
  const bool is_request = count_admitted_requests(event.value) < count_admitted_requests(previous);
  if (is_request) kernel.k2k_dispatchers.insert(event.thread);
  events_.push_back({dequeue, is_request ? kernel.k2k_request_queue : kernel.k2k_other_queue,
                     previous_count - count});
}

}  // namespace ring
