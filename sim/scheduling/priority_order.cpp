#include "sim/scheduling/priority_order.hpp"

#include <algorithm>
#include <utility>

namespace ring::sim {
namespace {

constexpr std::size_t kSampledBlocks = 16;

/// The first set bit of `mask`, in one of 1024 orders.
unsigned find_first_bit(std::uint32_t mask, std::uint64_t order) {
  constexpr std::array<std::uint32_t, 5> kHalves{0x0000ffff, 0x00ff00ff, 0x0f0f0f0f, 0x33333333,
                                                 0x55555555};
  const unsigned rotation = order % 32;
  mask = std::rotr(mask, static_cast<int>(rotation));
  for (unsigned level = 0; level < kHalves.size(); ++level) {
    const std::uint32_t half = mask & (order >> (5 + level) & 1 ? kHalves[level] : ~kHalves[level]);
    mask = half != 0 ? half : mask;
  }
  return (std::countr_zero(mask) + rotation) % 32;
}

}  // namespace

std::optional<TimeSlice> PriorityOrder::pick_in_block(const ReadyBlock& block) const {
  const std::uint64_t order = get_priority(block.first + 1);
  for (std::uint32_t warps = block.warps; warps != 0;) {
    const unsigned warp = find_first_bit(warps, order);
    const ThreadId start = block.first + warp * kWarpSize;
    if (const std::uint32_t lanes = block.lanes[warp] & ~get_delayed_lanes(start))
      return TimeSlice{&block, warp * kWarpSize + find_first_bit(lanes, get_priority(start + 2))};
    warps &= ~(1U << warp);
  }
  return std::nullopt;
}

std::optional<TimeSlice> PriorityOrder::pick_highest(const SchedulingPoint& point) {
  // Only a block that has just become ready can have a higher priority than the running one.
  const std::size_t count = point.ready.size();
  if (std::exchange(ready_blocks_, count) >= count && point.block)
    if (const std::optional<TimeSlice> slice = pick_in_block(*point.block)) return slice;

  std::optional<TimeSlice> best;
  std::size_t position = count > kSampledBlocks ? rng_.draw_uniform(count) : 0;
  for (std::size_t left = std::min(count, kSampledBlocks); left > 0; --left) {
    const ReadyBlock& block = *point.ready[position];
    position = position + 1 == count ? 0 : position + 1;
    if (best && get_priority(block.first) < get_priority(best->block->first)) continue;
    if (const std::optional<TimeSlice> slice = pick_in_block(block)) best = slice;
  }
  return best;
}

std::optional<DelayedThread> PriorityOrder::delay_last_thread(const SchedulingPoint& point) {
  const ThreadId thread = point.thread;
  const std::uint32_t lane = 1U << thread % kWarpSize;
  if (!point.thread_is_ready() || (get_delayed_lanes(thread) & lane) != 0) return std::nullopt;
  if (thread / kWarpSize >= delayed_lanes_.size())
    delayed_lanes_.resize(2 * (thread / kWarpSize) + 16);
  delayed_lanes_[thread / kWarpSize] |= lane;
  return DelayedThread{point.block, thread};
}

std::optional<TimeSlice> PriorityOrder::release(const DelayedThread& delayed) {
  delayed_lanes_[delayed.thread / kWarpSize] &= ~(1U << delayed.thread % kWarpSize);
  // It may have run meanwhile, in a random slice.
  if (!delayed.block->has_ready(delayed.thread)) return std::nullopt;
  return TimeSlice{delayed.block, delayed.thread - delayed.block->first};
}

}  // namespace ring::sim
