// The sizes and the allocation of a ring kernel's memory.
#pragma once

#include <algorithm>

#include <ringsim/ring/wire.hpp>

namespace ring {

/// A device address.
using Address = std::uint64_t;

/// The parameters of a kernel that HostEndpoint needs.
struct RingLayout {
  KernelId id = 0;
  std::uint32_t capacity = 1024;
  std::size_t request_bytes = 0, reply_bytes = 0;  // the sizes of the types
  std::size_t request_slot = 0, reply_slot = 0;    // the configured sizes, where they are larger
  std::size_t inbox_bytes = 0;                     // the largest payload; 0 without enable_k2k
  unsigned block_size = 128, grid_size = 1;
  bool cooperative = false, per_thread = false;
  unsigned metrics_capacity = kDefaultMetricsCapacity;
  OptionalDomain domain;
  std::uint64_t origin = 0;  // the initial value of the control block's heads and tails

  bool has_independent_blocks() const { return grid_size > 1 && !cooperative; }
  /// Whether each message completes before the next begins, so that replies arrive in order.
  bool is_sequential() const { return !per_thread && !has_independent_blocks(); }
};

namespace detail {

/// A slot is at least as aligned as its type would be in an array.
inline std::uint32_t compute_stride(std::size_t bytes, std::size_t slot) {
  const std::size_t unit = wire::get_slot_alignment(std::max<std::size_t>(bytes, 1));
  return static_cast<std::uint32_t>((std::max(bytes, slot) + unit - 1) / unit * unit);
}

/// Every type of at most `bytes` is aligned in such a slot.
inline std::uint32_t compute_inbox_stride(std::size_t bytes) {
  std::size_t unit = 256;
  while (unit > bytes) unit /= 2;
  return compute_stride(unit, bytes);
}

template <class T>
T* to_pointer(Address address) {
  return reinterpret_cast<T*>(address);
}

inline Address to_address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace detail

/// The allocations of a ring kernel.
enum class RingPart {
  // In mapped memory.
  control,
  mailbox,
  requests,
  replies,
  reply_tags,
  events,
  // In device memory.
  core,
  in_flight_messages,
  buffered_replies,
  inbox_cells,
  inbox_payloads,
  k2k_requests,
  k2k_headers,
};

constexpr bool is_mapped(RingPart part) { return part < RingPart::core; }

/// `allocate(part, bytes)` returns zeroed memory that is aligned to 256. The caller sets `state`,
/// and with enable_k2k `directory`: wire::kDirectorySlots zeroed entries that all kernels share.
template <class Allocate>
RingArguments allocate_rings(const RingLayout& layout, Allocate allocate) {
  const auto allocate_part = [&](auto*& pointer, RingPart part, std::size_t count,
                                 std::size_t unit = 1) {
    const std::size_t bytes = std::max<std::size_t>(count * unit * sizeof *pointer, 1);
    pointer =
        detail::to_pointer<std::remove_reference_t<decltype(*pointer)>>(allocate(part, bytes));
  };
  RingArguments arguments{};
  arguments.id = layout.id;
  arguments.origin = layout.origin;
  arguments.capacity = layout.capacity;
  arguments.request_stride = detail::compute_stride(layout.request_bytes, layout.request_slot);
  arguments.reply_stride = detail::compute_stride(layout.reply_bytes, layout.reply_slot);
  arguments.metrics_capacity = layout.metrics_capacity;

  allocate_part(arguments.control, RingPart::control, 1);
  allocate_part(arguments.mailbox, RingPart::mailbox, 1);
  allocate_part(arguments.requests, RingPart::requests, layout.capacity, arguments.request_stride);
  allocate_part(arguments.replies, RingPart::replies, layout.capacity, arguments.reply_stride);
  allocate_part(arguments.reply_tags, RingPart::reply_tags, layout.capacity);
  allocate_part(arguments.events.slots, RingPart::events, wire::kEventSlots);
  allocate_part(arguments.core, RingPart::core, 1);
  const Address core = detail::to_address(arguments.core);
  arguments.events.state =
      detail::to_pointer<wire::EventState>(core + offsetof(wire::Core, events));
  arguments.events.mailbox = arguments.mailbox;

  const std::size_t group_count = layout.has_independent_blocks() ? layout.grid_size : 1;
  const std::size_t max_in_flight_count = group_count * (layout.per_thread ? layout.block_size : 1);
  if (group_count > 1)
    allocate_part(arguments.in_flight_messages, RingPart::in_flight_messages, group_count);
  if (layout.per_thread) {
    allocate_part(arguments.buffered_replies, RingPart::buffered_replies, max_in_flight_count,
                  arguments.reply_stride);
  }
  if (layout.inbox_bytes == 0) return arguments;

  wire::Inbox& inbox = arguments.inbox;
  inbox.state = detail::to_pointer<wire::InboxState>(core + offsetof(wire::Core, inbox));
  inbox.request_bytes = static_cast<std::uint32_t>(layout.request_bytes);
  inbox.capacity = layout.capacity;
  inbox.max_bytes = static_cast<std::uint32_t>(layout.inbox_bytes);
  inbox.stride = detail::compute_inbox_stride(layout.inbox_bytes);
  allocate_part(inbox.cells, RingPart::inbox_cells, layout.capacity, 2);
  allocate_part(inbox.payloads, RingPart::inbox_payloads, std::size_t{2} * layout.capacity,
                inbox.stride);
  allocate_part(arguments.k2k_requests, RingPart::k2k_requests, max_in_flight_count,
                arguments.request_stride);
  allocate_part(arguments.k2k_headers, RingPart::k2k_headers, max_in_flight_count);
  return arguments;
}

}  // namespace ring
