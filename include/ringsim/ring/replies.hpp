// The producer side of the output ring.
#pragma once

#include <ringsim/ring/lock.hpp>

namespace ring::detail {

/// The holder of `producer->lock` reserves slots, writes them and publishes them.
struct ReplyProducer {
  const RingArguments* arguments;
  wire::ProducerState* producer;
  LockScope scope;

  /// Waits until `count` slots are free, and returns the sequence number of the first.
  __device__ std::uint64_t reserve(unsigned count) const {
    const std::uint64_t head = producer->head;
    std::uint64_t tail = producer->tail;
    while (head + count - tail > arguments->capacity) {
      // The acquire orders the host's reads of these slots before the new writes.
      tail = at_system_scope(arguments->control->output_tail).load(kAcquire) - arguments->origin;
    }
    producer->tail = tail;
    return head;
  }

  RING_INLINE std::size_t get_slot_index(std::uint64_t number) const {
    return (arguments->origin + number) & (arguments->capacity - 1);
  }

  RING_INLINE unsigned char* get_slot_address(std::size_t slot) const {
    return arguments->replies + slot * arguments->reply_stride;
  }

  __device__ void publish(unsigned count) const {
    producer->head += count;
    at_system_scope(arguments->control->output_head)
        .store(arguments->origin + producer->head, kRelease);
  }

  /// Reserves, writes and publishes one reply.
  template <class Response>
  __device__ void send(wire::Batch& batch, wire::ReplyTag tag, const Response& response) const {
    const LockGuard guard(producer->lock, scope);
    if constexpr (sizeof(Response) <= wire::LowLatencySlot::kBytes) {
      if (batch.expects_low_latency_reply) send_low_latency_copy(response);
    }
    batch.expects_low_latency_reply = false;
    const std::size_t slot = get_slot_index(reserve(1));
    copy_to<wire::kSlotAlignment<Response>>(get_slot_address(slot), response);
    arguments->reply_tags[slot] = tag;
    publish(1);
  }

 private:
  /// The copy reaches the host without waiting for the fence that publishes the slot.
  template <class Response>
  RING_INLINE void send_low_latency_copy(const Response& response) const {
    std::uint32_t parts[(sizeof(Response) + 3) / 4] = {};
    __builtin_memcpy(parts, &response, sizeof(Response));
    const std::uint64_t number = producer->head;
    for (unsigned i = 0; i < sizeof parts / 4; ++i) {
      at_system_scope(arguments->mailbox->reply[i])
          .store(wire::LowLatencySlot::make_word(number, parts[i]), kRelaxed);
    }
  }
};

}  // namespace ring::detail
