// Blocks run from the last to the first, each until it blocks, and no read is stale.
//
// This is the simplest schedule that violates the commonest assumption: that block 0 runs first.
#include <algorithm>

#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class ReverseOrder final : public Strategy {
 public:
  explicit ReverseOrder(std::uint64_t seed) : Strategy(seed) { stale_sixteenths_ = 0; }

 private:
  static constexpr unsigned kSliceLength = 512;

  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    if (const std::optional<TimeSlice> slice = point.get_remaining_slice(point.step + kSliceLength))
      return *slice;
    // The distance wraps around, so the block after the lowest is the highest.
    const auto distance = [&](const ReadyBlock* block) { return last_ - block->first - 1; };
    const ReadyBlock& block = **std::ranges::min_element(point.ready, {}, distance);
    last_ = block.first;
    return draw_thread(block, block.warps, kSliceLength);
  }

  ThreadId last_ = kHost;
};

}  // namespace

std::unique_ptr<Scheduler> make_reverse_order(std::uint64_t seed) {
  return std::make_unique<ReverseOrder>(seed);
}

}  // namespace ring::sim
