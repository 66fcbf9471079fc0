// The operations on a HybridClock. Any number of threads may call them at once.
#pragma once

#include <ringsim/ring/lock.hpp>
#include <ringsim/ring/timestamp.hpp>

namespace ring::detail {

RING_INLINE std::uint64_t read_time_us() { return read_time_ns() / 1000; }

/// Applies `rule(state, time_us)`, and returns the new state as a timestamp of kernel `node`.
template <class Rule>
__device__ HlcTimestamp advance_clock(HybridClock& clock, KernelId node, Rule rule) {
  const LockGuard guard(clock.lock);
  const HlcState next = rule(HlcState{clock.physical, clock.logical}, read_time_us());
  clock.physical = next.physical;
  clock.logical = next.logical;
  return {next.physical, next.logical, node};
}

/// Returns the latest timestamp, or the current time if that is later.
__device__ inline HlcTimestamp read_clock(HybridClock& clock, KernelId node) {
  return advance_clock(clock, node,
                       [](HlcState state, std::uint64_t now) { return state.apply_read(now); });
}

/// Returns a unique timestamp that is later than all previous ones.
__device__ inline HlcTimestamp tick_clock(HybridClock& clock, KernelId node) {
  return advance_clock(clock, node,
                       [](HlcState state, std::uint64_t now) { return state.apply_tick(now); });
}

/// As tick_clock(), and the result is also later than `received`.
__device__ inline HlcTimestamp merge_clock(HybridClock& clock, KernelId node,
                                           const HlcTimestamp& received) {
  return advance_clock(clock, node, [=](HlcState state, std::uint64_t now) {
    return state.apply_receive(received, now);
  });
}

__device__ inline HlcState load_clock_state(HybridClock& clock) {
  const LockGuard guard(clock.lock);
  return {clock.physical, clock.logical};
}

}  // namespace ring::detail
