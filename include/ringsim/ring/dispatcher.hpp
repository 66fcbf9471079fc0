// The leader's part of the resident loop: dequeuing messages and publishing progress.
//
// Each thread group (a block, or a cooperative grid) has one leader, which runs this while the
// other threads wait at a barrier. The leaders of independent blocks share a lock, so only one
// polls host memory.
#pragma once

#include <ringsim/ring/clock.hpp>
#include <ringsim/ring/events.hpp>
#include <ringsim/ring/inbox.hpp>

namespace ring::detail {

template <class Shape, class Request>
class Dispatcher {
 public:
  /// Whether the leader copies the request to the batch's staging buffer. Otherwise every thread
  /// reads it from host memory.
  static constexpr bool kIsStaged =
      !Shape::per_thread && sizeof(Request) <= wire::Batch::kStagingBytes && alignof(Request) <= 32;

  RING_INLINE Dispatcher(const RingArguments& arguments, wire::DispatchState& dispatch_state,
                         wire::Batch& batch)
      : arguments_(arguments), state_(dispatch_state), batch_(batch) {}

  /// One leader of the kernel calls this before dequeue().
  __device__ void initialize() const {
    if constexpr (Shape::k2k) {
      wire::Inbox inbox = arguments_.inbox;
      inbox.request_type = kMessageType<Request>;
      register_inbox(arguments_.directory, arguments_.id, inbox);
      at_system_scope(get_mailbox().registered).store(1, kRelease);
    }
  }

  /// Waits for messages and describes them in the batch. Returns false if the kernel terminates.
  __device__ bool dequeue() const {
    const LockGuard guard(state_.dequeue_lock, kLockScope);
    // poll_count saturates, so an idle leader's state repeats and the simulator can park it.
    for (unsigned poll_count = 0;; poll_count += poll_count < kPollsBeforeSleep ? 1 : 0) {
      const PollResult result = poll();
      if (result == PollResult::dequeued) return true;
      if (result == PollResult::retry || poll_count == 0) continue;
      if (kDefersReports && state_.unreported_count != 0) publish_progress();
      if (result == PollResult::idle && handle_idle()) {
        batch_.requests = nullptr;
        return false;
      }
      if (Shape::idle_sleep_ns != 0 && poll_count == kPollsBeforeSleep)
        __nanosleep(Shape::idle_sleep_ns);
    }
  }

  /// Call it when every thread of the group has finished the batch.
  __device__ void retire() const {
    const bool has_pending_status = batch_.has_pending_status != 0;
    if (has_pending_status) {
      batch_.unflushed = 0;
      flush_metrics(arguments_.events);
    }
    const LockGuard guard(state_.completion_lock, kLockScope);
    if (has_pending_status) publish_status();
    if constexpr (kIndependentBlocks) arguments_.in_flight_messages[blockIdx.x].is_busy = false;
    const std::uint64_t finished_count = state_.finished_count + batch_.count;
    if constexpr (kIndependentBlocks) {
      publish_progress(finished_count);
      at_device_scope(state_.finished_count).store(finished_count, kRelease);
    } else {
      state_.finished_count = finished_count;
      const bool defers_report =
          kDefersReports &&
          (batch_.is_low_latency || state_.dequeue_count != state_.accepted_count) &&
          ++state_.unreported_count < min(kMaxUnreportedCount, arguments_.capacity / 4);
      if (!defers_report) publish_progress();
    }
  }

  /// Call it when every thread of the group has left the loop.
  __device__ void signal_exit() const {
    if (kIndependentBlocks &&
        at_device_scope(state_.exited_leader_count).fetch_add(1, kAcquireRelease) + 1 < gridDim.x) {
      return;
    }
    at_system_scope(get_control().has_terminated).store(1, kRelease);
  }

 private:
  static constexpr bool kIndependentBlocks = Shape::grid_size > 1 && !Shape::cooperative;
  static constexpr LockScope kLockScope =
      kIndependentBlocks ? LockScope::device : LockScope::thread;
  static constexpr unsigned kMaxBatchSize = Shape::per_thread ? Shape::block_size : 1;
  static constexpr bool kHasLowLatencyPath =
      !kIndependentBlocks && !Shape::per_thread && sizeof(Request) <= wire::LowLatencySlot::kBytes;
  static constexpr unsigned kLowLatencyWordCount =
      kHasLowLatencyPath ? (sizeof(Request) + 3) / 4 : 1;
  /// Publishing costs a system fence, so it is deferred while more requests are likely. A kernel
  /// with an inbox never defers: its handler may wait for the host, which then needs all free
  /// slots.
  static constexpr bool kDefersReports = !kIndependentBlocks && !Shape::per_thread && !Shape::k2k;
  static constexpr std::size_t kAlignment = wire::kSlotAlignment<Request>;
  static constexpr unsigned kPollsBeforeSleep = 3;
  static constexpr unsigned kMaxUnreportedCount = 128;

  enum class PollResult {
    dequeued,
    retry,    // the host's commands changed, so the values read may be stale
    waiting,  // there is no message, but other blocks are handling some
    idle,
  };

  RING_INLINE ControlBlock& get_control() const { return *arguments_.control; }
  RING_INLINE wire::Mailbox& get_mailbox() const { return *arguments_.mailbox; }
  RING_INLINE bool has_doorbell_changed() const {
    return at_system_scope(get_mailbox().doorbell).load(kRelaxed) != state_.doorbell;
  }

  /// The order of the loads matters: a finished handler may have sent a k2k message, a k2k message
  /// may follow a deactivation, and the last request precedes the termination command.
  RING_INLINE PollResult poll() const {
    const bool are_other_blocks_done =
        !kIndependentBlocks ||
        at_device_scope(state_.finished_count).load(kAcquire) == state_.started_count;
    const bool has_k2k_request =
        Shape::k2k && has_request(arguments_.inbox, state_.k2k_dequeue_count);
    if (!has_k2k_request && state_.dequeue_count != state_.accepted_count)
      return dequeue_host_requests();

    // These loads are independent, so together they cost one PCIe round trip.
    std::uint64_t low_latency[kLowLatencyWordCount] = {};
    for (unsigned i = 0; kHasLowLatencyPath && i < kLowLatencyWordCount; ++i) {
      low_latency[i] = at_system_scope(get_mailbox().request[i].word).load(kRelaxed);
    }
    const std::uint64_t doorbell = at_system_scope(get_mailbox().doorbell).load(kRelaxed);
    const std::uint64_t head =
        at_system_scope(get_control().input_head).load(kAcquire) - arguments_.origin;

    if (doorbell != state_.doorbell) return read_commands();
    if (state_.is_active || state_.is_terminating) {
      if (head != state_.accepted_count) {
        // The host writes the low-latency slot only while the kernel is active. Any other request
        // may follow a deactivation that the doorbell load above missed.
        if (!has_k2k_request && is_low_latency_request(low_latency))
          return dequeue_low_latency_request(low_latency);
        if (has_doorbell_changed()) return read_commands();
        state_.accepted_count = head;
      }
      const bool has_host_request = state_.dequeue_count != state_.accepted_count;
      if (has_k2k_request && (state_.prefers_k2k || !has_host_request))
        return dequeue_k2k_requests();
      if (has_host_request) return dequeue_host_requests();
    }
    return are_other_blocks_done ? PollResult::idle : PollResult::waiting;
  }

  __device__ PollResult read_commands() const {
    state_.doorbell = at_system_scope(get_mailbox().doorbell).load(kAcquire);
    state_.is_active = at_system_scope(get_control().is_active).load(kAcquire) != 0;
    state_.is_terminating = at_system_scope(get_control().should_terminate).load(kAcquire) != 0;
    state_.accepted_count = state_.dequeue_count;
    return PollResult::retry;
  }

  /// Call it when all blocks are idle. Returns true if the kernel terminates.
  RING_INLINE bool handle_idle() const {
    if (state_.acknowledged_doorbell != state_.doorbell) {
      state_.acknowledged_doorbell = state_.doorbell;
      at_system_scope(get_mailbox().acknowledged_doorbell).store(state_.doorbell, kRelease);
    }
    if (!Shape::k2k || !state_.is_terminating) return state_.is_terminating;
    // Messages admitted before kClosed was set are still handled.
    const auto admission_counter = at_device_scope(arguments_.inbox.state->admission_counter);
    if (!state_.is_inbox_closed) {
      admission_counter.fetch_or(Admission::kClosed, kRelaxed);
      state_.is_inbox_closed = true;
    }
    return get_request_count(admission_counter.load(kRelaxed)) == 0;
  }

  RING_INLINE bool is_low_latency_request(
      const std::uint64_t (&low_latency)[kLowLatencyWordCount]) const {
    bool is_complete = kHasLowLatencyPath;
    for (const std::uint64_t word : low_latency)
      is_complete =
          is_complete && wire::LowLatencySlot::matches_sequence(state_.dequeue_count, word);
    return is_complete;
  }

  RING_INLINE PollResult
  dequeue_low_latency_request(const std::uint64_t (&low_latency)[kLowLatencyWordCount]) const {
    auto* const words = reinterpret_cast<std::uint32_t*>(batch_.staging_buffer);
    for (unsigned i = 0; i < kLowLatencyWordCount; ++i)
      words[i] = static_cast<std::uint32_t>(low_latency[i]);
    state_.accepted_count = state_.dequeue_count + 1;
    return begin_batch(batch_.staging_buffer, nullptr, 1, true);
  }

  __device__ PollResult dequeue_host_requests() const {
    const std::uint32_t slot =
        (arguments_.origin + state_.dequeue_count) & (arguments_.capacity - 1);
    const unsigned char* requests =
        arguments_.requests + std::size_t{slot} * arguments_.request_stride;
    unsigned count = 1;
    if constexpr (Shape::per_thread) {
      // A batch's slots are contiguous.
      const auto pending_count =
          static_cast<unsigned>(state_.accepted_count - state_.dequeue_count);
      count = min(min(pending_count, kMaxBatchSize), arguments_.capacity - slot);
    }
    if constexpr (kIsStaged) {
      copy_to<16>(batch_.staging_buffer, view_as<Request, kAlignment>(requests));
      requests = batch_.staging_buffer;
    }
    return begin_batch(requests, nullptr, count, false);
  }

  /// Frees the cells before the handler runs, so that it can send to its own kernel.
  __device__ PollResult dequeue_k2k_requests() const {
    const wire::Inbox& inbox = arguments_.inbox;
    unsigned count = 1;
    while (count < kMaxBatchSize && has_request(inbox, state_.k2k_dequeue_count + count)) ++count;
    // Only the first message is known to precede any unread command.
    if (count > 1 && has_doorbell_changed()) return read_commands();

    const std::size_t first = kIndependentBlocks ? std::size_t{blockIdx.x} * kMaxBatchSize : 0;
    MessageHeader* const headers = arguments_.k2k_headers + first;
    unsigned char* const requests =
        kIsStaged ? batch_.staging_buffer
                  : arguments_.k2k_requests + first * arguments_.request_stride;
    HlcTimestamp latest;
    for (unsigned i = 0; i < count; ++i) {
      const std::uint32_t cell = state_.k2k_dequeue_count++ & (inbox.capacity - 1);
      headers[i] = inbox.cells[cell].header;
      copy_to<alignof(Request)>(requests + std::size_t{i} * arguments_.request_stride,
                                view_as<Request, kAlignment>(get_payload(inbox, cell)));
      if (latest < headers[i].timestamp) latest = headers[i].timestamp;
    }
    at_device_scope(inbox.state->admission_counter)
        .fetch_sub(count * Admission::kRequest, kRelease);
    if (Shape::hlc) merge_clock(arguments_.core->clock, arguments_.id, latest);
    return begin_batch(requests, headers, count, false);
  }

  RING_INLINE PollResult begin_batch(const unsigned char* requests, const MessageHeader* headers,
                                     unsigned count, bool low_latency) const {
    const bool from_host = headers == nullptr;
    batch_.requests = requests;
    batch_.headers = headers;
    batch_.first = state_.dequeue_count;
    batch_.serial = state_.started_count;
    batch_.count = count;
    batch_.has_pending_status = Shape::hlc && !from_host ? 1 : 0;
    batch_.is_low_latency = batch_.expects_low_latency_reply = low_latency;
    if constexpr (Shape::k2k) state_.prefers_k2k = from_host;

    const LockGuard guard(state_.completion_lock, kLockScope);
    if constexpr (kIndependentBlocks)
      arguments_.in_flight_messages[blockIdx.x] = {true, state_.started_count,
                                                   state_.dequeue_count};
    if (from_host) state_.dequeue_count += count;
    state_.started_count += count;
    if (!kDefersReports || state_.unreported_count == 0) {
      at_system_scope(get_control().messages_in_flight)
          .store(state_.started_count - state_.finished_count, kRelaxed);
    }
    return PollResult::dequeued;
  }

  RING_INLINE void publish_progress() const { publish_progress(state_.finished_count); }

  /// Slots are freed in order, so the tail stops at the oldest message that is still being handled.
  __device__ void publish_progress(std::uint64_t finished_count) const {
    wire::InFlightMessage oldest{false, state_.started_count, state_.dequeue_count};
    for (unsigned block = 0; kIndependentBlocks && block < Shape::grid_size; ++block) {
      const wire::InFlightMessage& message = arguments_.in_flight_messages[block];
      if (message.is_busy && message.serial < oldest.serial) oldest = message;
    }
    if constexpr (kDefersReports) state_.unreported_count = 0;
    at_system_scope(get_control().messages_in_flight)
        .store(state_.started_count - finished_count, kRelaxed);
    // One fence releases the handlers' writes through each of the stores below.
    cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_system);
    at_system_scope(get_control().messages_processed).store(finished_count, kRelaxed);
    if (kIndependentBlocks || Shape::per_thread)
      at_system_scope(get_mailbox().retired).store(oldest.serial, kRelaxed);
    at_system_scope(get_control().input_tail)
        .store(arguments_.origin + oldest.dequeue_count, kRelaxed);
  }

  __device__ void publish_status() const {
    wire::Core& core = *arguments_.core;
    if constexpr (Shape::hlc) {
      const HlcState state = load_clock_state(core.clock);
      at_system_scope(get_control().hlc_state.physical).store(state.physical, kRelaxed);
      at_system_scope(get_control().hlc_state.logical).store(state.logical, kRelaxed);
    }
    at_system_scope(get_control().last_error)
        .store(at_device_scope(core.last_error).load(kRelaxed), kRelaxed);
    at_system_scope(get_control().error_count)
        .store(at_device_scope(core.error_count).load(kRelaxed), kRelaxed);
  }

  const RingArguments& arguments_;
  wire::DispatchState& state_;
  wire::Batch& batch_;
};

}  // namespace ring::detail
