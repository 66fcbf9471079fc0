// Kernel-to-kernel (k2k) messages: inbox lookup, sending and receiving.
//
// The admission counter holds an inbox's occupancy and closed bit, so one read-modify-write admits
// or rejects a sender. Requests go into a ring that the kernel's loop polls. Other messages go into
// a list that k2k_try_recv searches.
//
// The loads that a waiting handler repeats are inlined, so that a hang reports the handler's line.
#pragma once

#include <ringsim/ring/lock.hpp>

namespace ring::detail {

using Admission = wire::InboxState;

/// Returns the entry for `id`, or the empty entry that ends its probe sequence. Ids are odd.
RING_INLINE wire::DirectoryEntry& find_entry(wire::DirectoryEntry* directory, KernelId id,
                                             KernelId& found) {
  for (std::uint64_t slot = id >> 1;; ++slot) {
    wire::DirectoryEntry& entry = directory[slot % wire::kDirectorySlots];
    found = at_device_scope(entry.id).load(kAcquire);
    if (found == id || found == kHost) return entry;
  }
}

RING_INLINE const wire::Inbox* find_inbox(wire::DirectoryEntry* directory, KernelId id) {
  KernelId found;
  const wire::DirectoryEntry& entry = find_entry(directory, id, found);
  return found == kHost ? nullptr : &entry.inbox;
}

/// The host starts kernels one at a time, so registrations are never concurrent.
__device__ inline void register_inbox(wire::DirectoryEntry* directory, KernelId id,
                                      const wire::Inbox& inbox) {
  KernelId found;
  wire::DirectoryEntry& entry = find_entry(directory, id, found);
  entry.inbox = inbox;
  at_device_scope(entry.id).store(id, kRelease);
}

RING_INLINE unsigned char* get_payload(const wire::Inbox& inbox, std::uint32_t cell) {
  return inbox.payloads + std::size_t{cell} * inbox.stride;
}

RING_INLINE std::uint64_t get_request_count(std::uint64_t admission_counter) {
  return (admission_counter & ~Admission::kClosed) / Admission::kRequest;
}

RING_INLINE Status get_admission_status(const wire::Inbox& inbox, std::uint64_t admission_counter) {
  if ((admission_counter & Admission::kClosed) != 0) return Status::TargetTerminated;
  const bool full =
      get_request_count(admission_counter) + admission_counter % Admission::kRequest >=
      inbox.capacity;
  return full ? Status::InboxFull : Status::Ok;
}

/// Reserves a cell for a message. `unit` is kRequest or kOther.
RING_INLINE Status admit(const wire::Inbox& inbox, std::uint64_t unit) {
  const auto admission_counter = at_device_scope(inbox.state->admission_counter);
  // The load lets a sender retry without writing, so a retry that cannot succeed is a hang.
  Status status = get_admission_status(inbox, admission_counter.load(kRelaxed));
  if (status != Status::Ok) return status;
  status = get_admission_status(inbox, admission_counter.fetch_add(unit, kAcquire));
  if (status != Status::Ok) admission_counter.fetch_sub(unit, kRelaxed);
  return status;
}

/// Requires admit(inbox, kRequest).
__device__ inline void post_request(const wire::Inbox& inbox, const MessageHeader& header,
                                    const void* payload) {
  // A sender that was admitted later may take an earlier ticket. That sender acquired the release
  // of this one's cell, so the tickets are acquire-release to pass the ordering on.
  const std::uint64_t ticket = at_device_scope(inbox.state->tickets).fetch_add(1, kAcquireRelease);
  const std::uint32_t cell = ticket & (inbox.capacity - 1);
  inbox.cells[cell].header = header;
  memcpy(get_payload(inbox, cell), payload, header.size);
  at_device_scope(inbox.cells[cell].filled).store(ticket + 1, kRelease);
}

/// Requires admit(inbox, kOther).
__device__ inline void post_other(const wire::Inbox& inbox, const MessageHeader& header,
                                  const void* payload) {
  wire::InboxState& state = *inbox.state;
  const LockGuard guard(state.lock);
  std::uint32_t cell = state.free;
  if (cell != 0) {
    state.free = inbox.cells[cell].next;
  } else {
    cell = inbox.capacity + state.cells_used++;
  }
  inbox.cells[cell].header = header;
  inbox.cells[cell].next = 0;
  memcpy(get_payload(inbox, cell), payload, header.size);
  (state.last != 0 ? inbox.cells[state.last].next : state.first) = cell;
  state.last = cell;
  at_device_scope(state.others_posted).fetch_add(1, kRelaxed);
}

RING_INLINE bool has_request(const wire::Inbox& inbox, std::uint64_t ticket) {
  return at_device_scope(inbox.cells[ticket & (inbox.capacity - 1)].filled).load(kAcquire) ==
         ticket + 1;
}

inline constexpr std::uint64_t kAnyType = 0;

/// The types that a thread's latest searches did not find. It does not lock the list again until
/// another message is posted, so waiting for a message writes nothing.
struct MissCache {
  static constexpr unsigned kTypes = 4;

  std::uint64_t posted = 0;
  std::uint64_t types[kTypes] = {};
  unsigned count = 0;

  RING_INLINE bool contains(std::uint64_t posted_count, std::uint64_t type) const {
    bool is_cached = false;
    for (unsigned i = 0; i < kTypes; ++i) is_cached |= i < count && types[i] == type;
    return posted_count == posted && is_cached;
  }

  RING_INLINE void add(std::uint64_t posted_count, std::uint64_t type) {
    if (posted_count != posted) count = 0;
    posted = posted_count;
    for (unsigned i = kTypes - 1; i > 0; --i) types[i] = types[i - 1];
    types[0] = type;
    if (count < kTypes) ++count;
  }
};

/// Removes the oldest message of `type` from the list, unless its size exceeds `max_bytes`.
__device__ inline Status take_other(const wire::Inbox& inbox, std::uint64_t type,
                                    MessageHeader& header, void* payload, std::size_t max_bytes) {
  wire::InboxState& state = *inbox.state;
  const LockGuard guard(state.lock);
  std::uint32_t previous = 0, cell = state.first;
  while (cell != 0 && type != kAnyType && inbox.cells[cell].header.type != type) {
    previous = cell;
    cell = inbox.cells[cell].next;
  }
  if (cell == 0) return Status::NoMessage;
  header = inbox.cells[cell].header;
  if (header.size > max_bytes) return Status::PayloadTooLarge;
  memcpy(payload, get_payload(inbox, cell), header.size);

  (previous != 0 ? inbox.cells[previous].next : state.first) = inbox.cells[cell].next;
  if (state.last == cell) state.last = previous;
  inbox.cells[cell].next = state.free;
  state.free = cell;
  at_device_scope(state.admission_counter).fetch_sub(Admission::kOther, kRelease);
  return Status::Ok;
}

}  // namespace ring::detail
