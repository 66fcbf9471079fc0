#include "sim/scheduling/strategy.hpp"

#include <algorithm>

namespace ring::sim {
namespace {

/// In steps. Seed 0 is the cheapest schedule, with the shortest strategy phases.
struct PhaseLengths {
  unsigned initial, strategy, mean_random;
};
constexpr PhaseLengths kDefaultPhaseLengths{1 << 14, 1 << 12, 1 << 15};
constexpr PhaseLengths kShortPhaseLengths{1 << 11, 1 << 9, 1 << 18};

constexpr unsigned kMaxSliceLength = 1 << 14;
constexpr unsigned kMinSliceLength = 1 << 7;

constexpr std::array<unsigned, 8> kRunnableThreadCounts{1, 256, 1024, 1024, 1024, 2048, 4096, 8192};
constexpr std::array<unsigned, 4> kStaleSixteenths{0, 2, 8, 8};
constexpr std::array<unsigned, 4> kReorderSixteenths{0, 6, 12, 16};
constexpr std::array<unsigned, 4> kWarpSplitPeriods{4, 32, 256, 256};

}  // namespace

Strategy::Strategy(std::uint64_t seed)
    : rng_(seed),
      stale_sixteenths_(rng_.draw_element(kStaleSixteenths)),
      uses_short_phases_(seed == 0),
      target_runnable_thread_count_(uses_short_phases_ ? kDefaultRunnableThreadCount
                                                       : rng_.draw_element(kRunnableThreadCounts)),
      warp_split_period_(uses_short_phases_ ? kWarpSplitPeriods.back()
                                            : rng_.draw_element(kWarpSplitPeriods)),
      reorder_rng_(~seed),
      reorder_sixteenths_(uses_short_phases_ ? 0 : reorder_rng_.draw_element(kReorderSixteenths)),
      phase_end_((uses_short_phases_ ? kShortPhaseLengths : kDefaultPhaseLengths).initial),
      max_slice_length_(kMaxSliceLength) {}

TimeSlice Strategy::pick(const SchedulingPoint& point) {
  if (const std::optional<TimeSlice> rest = point.get_remaining_slice(slice_end_)) return *rest;
  if (point.step >= phase_end_) {
    const PhaseLengths& lengths = uses_short_phases_ ? kShortPhaseLengths : kDefaultPhaseLengths;
    is_strategy_phase_ = !is_strategy_phase_;
    phase_end_ = point.step + (is_strategy_phase_ ? lengths.strategy
                                                  : rng_.draw_uniform(2 * lengths.mean_random));
  }
  const TimeSlice slice = is_strategy_phase_ ? pick_by_strategy(point) : pick_random_slice(point);
  slice_end_ = point.step + slice.steps;
  return slice;
}

TimeSlice Strategy::pick_random_slice(const SchedulingPoint& point) {
  // A thread that used its whole slice may be in a spin loop that writes, and so never yields.
  if (point.step >= slice_end_ && random_slice_thread_ != kHost) {
    max_slice_length_ = std::clamp(
        point.thread == random_slice_thread_ ? max_slice_length_ / 2 : max_slice_length_ * 2,
        kMinSliceLength, kMaxSliceLength);
  }
  TimeSlice slice = draw_thread(point);
  if (point.yielding && slice.thread() == point.thread) slice = draw_thread(point);
  random_slice_thread_ = slice.thread();
  slice.steps = 1 + rng_.draw_uniform(max_slice_length_);
  return slice;
}

unsigned Strategy::choose(const ChoicePoint& choice_point) {
  switch (choice_point.kind) {
    case ChoicePoint::Kind::staleness: {
      const bool stale = uses_short_phases_ && !is_strategy_phase_
                             ? rng_.draw_bernoulli(64)
                             : rng_.draw_uniform(16) < stale_sixteenths_;
      return stale ? 1 + rng_.draw_uniform(choice_point.option_count - 1) : 0;
    }
    case ChoicePoint::Kind::warp_split: return rng_.draw_bernoulli(warp_split_period_);
    case ChoicePoint::Kind::write_order:
      return reorder_rng_.draw_uniform(16) < reorder_sixteenths_
                 ? 1 + reorder_rng_.draw_uniform(choice_point.option_count - 1)
                 : 0;
    case ChoicePoint::Kind::block_order:
    case ChoicePoint::Kind::host: break;
  }
  return rng_.draw_uniform(choice_point.option_count);
}

TimeSlice Strategy::draw_thread(const SchedulingPoint& point, unsigned steps) {
  const ReadyBlock& block = *point.ready[rng_.draw_uniform(point.ready.size())];
  return draw_thread(block, block.warps, steps);
}

TimeSlice Strategy::draw_thread(const ReadyBlock& block, std::uint32_t warps, unsigned steps) {
  const unsigned warp = rng_.draw_set_bit(warps);
  return {&block, warp * kWarpSize + rng_.draw_set_bit(block.lanes[warp]), steps};
}

}  // namespace ring::sim
