// The producer side of the ring that carries metrics and alerts.
//
// A metric entry is written directly into the ring. The metrics buffer is only the count of
// unpublished entries, so a flush only advances the head.
#pragma once

#include <ringsim/ring/lock.hpp>

namespace ring {

/// An alert channel for contexts in an ordinary kernel. It is in device memory and starts as zeros.
/// It has no consumer, so it holds at most wire::kEventSlots events.
struct EventLog {
  RING_INLINE EventChannel channel() { return {&state, slots, &mailbox}; }

  /// No thread may be emitting during these two calls. alert() returns null for a metric entry.
  RING_INLINE unsigned size() const { return static_cast<unsigned>(state.producer.head); }
  RING_INLINE const KernelAlert* alert(unsigned index) const {
    if (slots[index].kind != wire::Event::Kind::alert) return nullptr;
    return reinterpret_cast<const KernelAlert*>(slots[index].bytes);
  }

  wire::Mailbox mailbox;
  wire::EventState state;
  wire::Event slots[wire::kEventSlots];
};

namespace detail {

/// Requires the producer's lock, as append_event() does.
__device__ inline void publish_events(const EventChannel& channel) {
  at_system_scope(channel.mailbox->metrics_dropped).store(channel.state->dropped, kRelaxed);
  at_system_scope(channel.mailbox->event_head).store(channel.state->producer.head, kRelease);
}

/// Waits for the next slot to be free.
__device__ inline void* append_event(const EventChannel& channel, wire::Event::Kind kind) {
  wire::ProducerState& producer = channel.state->producer;
  const std::uint64_t head = producer.head;
  if (head - producer.tail == wire::kEventSlots) {
    publish_events(channel);
    std::uint64_t tail;
    do {
      tail = at_system_scope(channel.mailbox->event_tail).load(kAcquire);
    } while (head - tail == wire::kEventSlots);
    producer.tail = tail;
  }
  producer.head = head + 1;
  wire::Event& event = channel.slots[head % wire::kEventSlots];
  event.kind = kind;
  return event.bytes;
}

__device__ inline void record_metric(const EventChannel& channel, const MetricEntry& entry) {
  const LockGuard guard(channel.state->producer.lock);
  copy_to<16>(append_event(channel, wire::Event::Kind::metric), entry);
}

__device__ inline void drop_metric(const EventChannel& channel) {
  const LockGuard guard(channel.state->producer.lock);
  ++channel.state->dropped;
}

__device__ inline void flush_metrics(const EventChannel& channel) {
  const LockGuard guard(channel.state->producer.lock);
  publish_events(channel);
}

__device__ inline void emit_alert(const EventChannel& channel, const KernelAlert& alert) {
  const LockGuard guard(channel.state->producer.lock);
  copy_to<16>(append_event(channel, wire::Event::Kind::alert), alert);
  publish_events(channel);
}

}  // namespace detail
}  // namespace ring
