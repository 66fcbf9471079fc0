// The ready lanes of a warp take one step each, as on hardware, and converged warps run first.
//
// A kernel's protocols are mostly run by single threads, such as thread 0 of each block. Those wait
// until no warp has several ready lanes, and then interleave finely, whatever the thread count.
#include <algorithm>
#include <utility>

#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kLockstepBlockCount = 8;
constexpr int kMinConvergedLaneCount = 3;

class Lockstep final : public Strategy {
 public:
  explicit Lockstep(std::uint64_t seed) : Strategy(seed) {
    for (std::uint32_t& priority : priorities_) priority = draw_priority();
  }

 private:
  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    has_yielded_ |= point.yielding;
    if (block_ && (lanes_ &= block_->lanes[warp_]) != 0) return pick_next_lane();
    // A converged warp that polls is waiting for another thread.
    if (!std::exchange(has_yielded_, false) && find_converged_warp(point)) return pick_next_lane();

    return pick_single_thread(point);
  }

  /// The warp of highest priority takes a step, and draws a new priority. So a warp of low priority
  /// is delayed for many steps, as in partial-order sampling (Yuan, Yang and Gu, CAV 2018).
  TimeSlice pick_single_thread(const SchedulingPoint& point) {
    if (point.yielding) get_warp_priority(point.thread) /= 4;
    if (rng_.draw_bernoulli(redraw_period_))
      get_warp_priority(draw_thread(point).thread()) = draw_priority();
    TimeSlice best = draw_thread(point);
    const std::size_t count = point.ready.size();
    const std::size_t start = rng_.draw_uniform(count);
    for (std::size_t i = 0; i < std::min(count, kLockstepBlockCount); ++i) {
      const ReadyBlock& block = *point.ready[(start + i) % count];
      const TimeSlice slice = draw_thread(block, block.warps);
      if (get_warp_priority(slice.thread()) > get_warp_priority(best.thread())) best = slice;
    }
    get_warp_priority(best.thread()) = draw_priority();
    return best;
  }

  std::uint32_t draw_priority() { return rng_.next() >> 32; }
  std::uint32_t& get_warp_priority(ThreadId thread) {
    return priorities_[thread / kWarpSize % priorities_.size()];
  }

  TimeSlice pick_next_lane() {
    const unsigned lane = rng_.draw_set_bit(lanes_);
    lanes_ &= ~(1U << lane);
    return {block_, warp_ * kWarpSize + lane};
  }

  bool find_converged_warp(const SchedulingPoint& point) {
    const std::size_t count = point.ready.size();
    const std::size_t start = rng_.draw_uniform(count);
    for (std::size_t i = 0; i < std::min(count, kLockstepBlockCount); ++i) {
      block_ = point.ready[(start + i) % count];
      for (std::uint32_t warps = block_->warps; warps != 0; warps &= ~(1U << warp_)) {
        warp_ = rng_.draw_set_bit(warps);
        lanes_ = block_->lanes[warp_];
        if (std::popcount(lanes_) >= kMinConvergedLaneCount) return true;
      }
    }
    lanes_ = 0;
    return false;
  }

  unsigned redraw_period_ = 4U << 2 * rng_.draw_uniform(3);
  std::array<std::uint32_t, 61> priorities_{};  // warps may share an entry
  const ReadyBlock* block_ = nullptr;
  unsigned warp_ = 0;
  std::uint32_t lanes_ = 0;  // of that warp, which have yet to take their step
  bool has_yielded_ = false;
};

}  // namespace

std::unique_ptr<Scheduler> make_lockstep(std::uint64_t seed) {
  return std::make_unique<Lockstep>(seed);
}

}  // namespace ring::sim
