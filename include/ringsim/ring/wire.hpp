// The memory that a ring kernel and its host share, as plain structs that start as zeros.
//
// Counters start at 0. The control block's heads and tails add an origin to them, so that a test
// can make them wrap at 2^64.
#pragma once

#include <ringsim/ring/control_block.hpp>
#include <ringsim/ring/envelope.hpp>
#include <ringsim/ring/telemetry.hpp>

namespace ring {

/// The index of a request among those that the host sent to its kernel.
using RequestId = std::uint64_t;
/// The RequestId of a reply to a kernel-to-kernel (k2k) message.
inline constexpr RequestId kFromKernel = ~RequestId{0};

namespace wire {

/// The alignment of every slot in a 256-aligned array of slots of `bytes` each.
RING_HOST_DEVICE constexpr std::size_t get_slot_alignment(std::size_t bytes) {
  const std::size_t lowest_bit = bytes & (0 - bytes);
  return lowest_bit < 256 ? lowest_bit : 256;
}
template <class T>
inline constexpr std::size_t kSlotAlignment = get_slot_alignment(sizeof(T));

/// A flag-in-data copy of one small message, as in NCCL's LL protocol. Each word holds 4 bytes of
/// data and a flag made from the sequence number, so a poll validates it without a fence or a
/// second read.
struct LowLatencySlot {
  static constexpr std::size_t kBytes = 32;

  RING_HOST_DEVICE static constexpr std::size_t get_word_count(std::size_t bytes) {
    return (bytes + 3) / 4;
  }
  /// Flags repeat after 2^31 messages, so the host clears the words more often than that.
  RING_HOST_DEVICE static constexpr std::uint64_t make_word(std::uint64_t number,
                                                            std::uint32_t part) {
    return (number | 1U << 31) << 32 | part;
  }
  RING_HOST_DEVICE static constexpr bool matches_sequence(std::uint64_t number,
                                                          std::uint64_t word) {
    return word == make_word(number, static_cast<std::uint32_t>(word));
  }

  static constexpr std::size_t kWords = kBytes / 4;
};

/// One thread's loads from the same 32-byte sector are serialized over PCIe, so each word that the
/// leader polls has its own sector.
struct alignas(32) Sector {
  std::uint64_t word;
};

/// The mapped words that are not in the control block.
struct Mailbox {
  // Written by the host.
  alignas(128) Sector request[LowLatencySlot::kWords];
  std::uint64_t doorbell;  // incremented after a command, and to ask whether the kernel is idle
  std::uint64_t event_tail;

  // Written by the device.
  alignas(128) std::uint64_t reply[LowLatencySlot::kWords];
  std::uint64_t acknowledged_doorbell;  // the latest `doorbell` value at which it was idle
  std::uint64_t retired;                // every message with a lower serial is complete
  std::uint64_t event_head;
  std::uint64_t metrics_dropped;
  std::uint64_t registered;  // nonzero once the inbox is in the directory
};

/// Identifies the message that a reply answers.
struct alignas(16) ReplyTag {
  RequestId request;
  std::uint64_t serial;  // the message's index in dequeue order, over all sources
};

/// A slot of the ring that carries metrics and alerts.
struct Event {
  enum class Kind : std::uint32_t { metric, alert };

  alignas(16) unsigned char bytes[sizeof(KernelAlert)];  // a MetricEntry or a KernelAlert
  Kind kind;
};
static_assert(sizeof(MetricEntry) <= sizeof(KernelAlert));
inline constexpr unsigned kEventSlots = 256;

/// A ticket lock. Waiters poll different words, so a release wakes few of them.
struct Lock {
  static constexpr unsigned kWords = 32;

  std::uint32_t next_ticket;
  std::uint32_t grants[kWords];
};

}  // namespace wire

/// A kernel's hybrid logical clock. It is in device or shared memory, and starts as zeros.
struct HybridClock {
  wire::Lock lock;
  std::uint64_t physical, logical;
};

namespace wire {

/// The producer side of a ring to the host.
struct ProducerState {
  Lock lock;
  std::uint64_t head;
  std::uint64_t tail;  // cached from the host
};

struct EventState {
  ProducerState producer;
  std::uint32_t unflushed;  // metric entry count of contexts in ordinary kernels
  std::uint64_t dropped;
};

/// The leaders' counters: see dispatcher.hpp.
struct DispatchState {
  Lock dequeue_lock;             // with several leaders, guards the fields up to `prefers_k2k`
  std::uint64_t accepted_count;  // host requests that precede any unread command
  std::uint64_t k2k_dequeue_count;
  std::uint64_t doorbell, acknowledged_doorbell;
  bool is_active, is_terminating, is_inbox_closed;
  bool prefers_k2k;

  Lock completion_lock;         // guards the rest; the next two fields need both locks to change
  std::uint64_t dequeue_count;  // host requests
  std::uint64_t started_count, finished_count;  // messages from any source
  std::uint32_t unreported_count;
  std::uint32_t exited_leader_count;
};

/// The messages that a block, or a cooperative grid, handles next.
struct Batch {
  static constexpr std::size_t kStagingBytes = 256;

  const unsigned char* requests;  // `count` slots; null when the kernel terminates
  const MessageHeader* headers;   // null for host requests
  RequestId first;
  std::uint64_t serial;
  std::uint32_t count;
  std::uint32_t has_pending_status;  // a handler used the clock, recorded a metric or got an error
  std::uint32_t unflushed;           // metric entry count, if the group handles one message
  bool is_low_latency;
  bool expects_low_latency_reply;  // guarded by the reply producer's lock
  std::uint32_t next_reply_rank;   // numbers the buffered replies
  std::uint64_t first_reply;       // sequence number of the first slot reserved for them
  alignas(32) unsigned char staging_buffer[kStagingBytes];
};

/// The oldest message that a block is still handling.
struct InFlightMessage {
  bool is_busy;
  std::uint64_t serial, dequeue_count;
};

struct InboxState {
  static constexpr std::uint64_t kOther = 1, kRequest = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kClosed = std::uint64_t{1} << 63;

  std::uint64_t admission_counter;  // a count of kRequest and of kOther, and the kClosed bit
  std::uint64_t tickets;            // for the ring of requests

  // Messages that are not requests form a list in arrival order, because any of them may be
  // received first. A link is a cell index, and 0 is the null link.
  Lock lock;
  std::uint32_t first, last, free, cells_used;
  std::uint64_t others_posted;
};

struct InboxCell {
  MessageHeader header;
  std::uint64_t filled;  // in the ring: its ticket plus one
  std::uint32_t next;    // in the list
};

struct Inbox {
  InboxState* state;
  InboxCell* cells;  // `capacity` for the ring, and as many for the list
  unsigned char* payloads;
  std::uint64_t request_type;
  std::uint32_t request_bytes;
  std::uint32_t capacity, max_bytes, stride;
};

/// A device's inboxes are found in an open-addressed table, which is at most half full.
struct DirectoryEntry {
  KernelId id;
  Inbox inbox;
};
inline constexpr unsigned kDirectorySlots = 2048;

/// What a kernel keeps in device memory.
struct Core {
  HybridClock clock;
  EventState events;
  InboxState inbox;
  std::uint32_t domain;  // OptionalDomain's code
  std::uint32_t last_error, error_count;
  std::uint64_t messages_sent;

  // A single-block kernel keeps these in shared memory instead, which has lower latency.
  DispatchState dispatch_state;
  ProducerState replies;
  Batch batch;
};

}  // namespace wire

/// The ring that carries a kernel's metrics and alerts.
struct EventChannel {
  wire::EventState* state;
  wire::Event* slots;  // wire::kEventSlots of them
  wire::Mailbox* mailbox;
};

/// The one parameter of a ring kernel.
struct RingArguments {
  // Mapped memory.
  ControlBlock* control;
  wire::Mailbox* mailbox;
  const unsigned char* requests;
  unsigned char* replies;
  wire::ReplyTag* reply_tags;
  EventChannel events;

  // Device memory.
  void* state;
  wire::Core* core;
  wire::InFlightMessage* in_flight_messages;  // one per block, if blocks are independent
  unsigned char* buffered_replies;            // one per thread, with dispatch: thread
  wire::DirectoryEntry* directory;
  wire::Inbox inbox;
  unsigned char* k2k_requests;  // the dequeued requests from the inbox
  MessageHeader* k2k_headers;

  KernelId id;
  std::uint64_t origin;
  std::uint32_t capacity, request_stride, reply_stride, metrics_capacity;
};

}  // namespace ring
