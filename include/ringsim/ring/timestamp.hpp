// Timestamps of the hybrid logical clock, and the rules that advance it (Kulkarni et al., "Logical
// Physical Clocks", 2014).
#pragma once

#include <ringsim/ring/basics.hpp>

namespace ring {

/// Ordered lexicographically.
struct HlcTimestamp {
  std::uint64_t physical = 0;  // microseconds
  std::uint64_t logical = 0;
  std::uint64_t node_id = 0;  // the kernel that made it
};

RING_HOST_DEVICE constexpr bool operator<(const HlcTimestamp& a, const HlcTimestamp& b) {
  if (a.physical != b.physical) return a.physical < b.physical;
  return a.logical != b.logical ? a.logical < b.logical : a.node_id < b.node_id;
}
RING_HOST_DEVICE constexpr bool operator>(const HlcTimestamp& a, const HlcTimestamp& b) {
  return b < a;
}
RING_HOST_DEVICE constexpr bool operator<=(const HlcTimestamp& a, const HlcTimestamp& b) {
  return !(b < a);
}
RING_HOST_DEVICE constexpr bool operator>=(const HlcTimestamp& a, const HlcTimestamp& b) {
  return !(a < b);
}
RING_HOST_DEVICE constexpr bool operator!=(const HlcTimestamp& a, const HlcTimestamp& b) {
  return a < b || b < a;
}
RING_HOST_DEVICE constexpr bool operator==(const HlcTimestamp& a, const HlcTimestamp& b) {
  return !(a != b);
}

/// update_clock() rejects a timestamp that is further ahead than this.
inline constexpr std::uint64_t kMaxClockSkewUs = 60'000'000;

/// Each rule takes the current time in microseconds, and returns the clock's next state.
struct HlcState {
  std::uint64_t physical = 0;
  std::uint64_t logical = 0;

  RING_HOST_DEVICE constexpr HlcState apply_read(std::uint64_t now) const {
    return now > physical ? HlcState{now, 0} : *this;
  }

  RING_HOST_DEVICE constexpr HlcState apply_tick(std::uint64_t now) const {
    if (now > physical) return {now, 0};
    return logical == UINT64_MAX ? HlcState{physical + 1, 0} : HlcState{physical, logical + 1};
  }

  RING_HOST_DEVICE constexpr HlcState apply_receive(const HlcTimestamp& received,
                                                    std::uint64_t now) const {
    const bool behind = HlcTimestamp{physical, logical} < received;
    return (behind ? HlcState{received.physical, received.logical} : *this).apply_tick(now);
  }
};

}  // namespace ring
