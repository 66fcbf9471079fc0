// The base of the seeded strategies: phases, data choices and the random generator.
//
// A strategy's decision costs several times as much as a step. So the strategy picks during the
// start of a run and during short phases after it, and the other phases run long slices of random
// threads. Those slices also make every strategy fair, whichever threads it delays.
#pragma once

#include <memory>

#include <ringsim/host/scheduler.hpp>
#include "sim/scheduling/random_generator.hpp"

namespace ring::sim {

class Strategy : public Scheduler {
 public:
  TimeSlice pick(const SchedulingPoint& point) final;
  unsigned choose(const ChoicePoint& choice_point) final;
  unsigned get_target_runnable_thread_count() final { return target_runnable_thread_count_; }
  bool may_reorder_writes() final { return reorder_sixteenths_ != 0; }

 protected:
  explicit Strategy(std::uint64_t seed);

  virtual TimeSlice pick_by_strategy(const SchedulingPoint& point) = 0;
  /// A ready block, one of its ready warps and one of that warp's ready lanes, each drawn
  /// uniformly.
  TimeSlice draw_thread(const SchedulingPoint& point, unsigned steps = 1);
  TimeSlice draw_thread(const ReadyBlock& block, std::uint32_t warps, unsigned steps = 1);

  SplitMix64 rng_;
  unsigned stale_sixteenths_;  // how many of 16 reads are stale, where a stale read is allowed

 private:
  TimeSlice pick_random_slice(const SchedulingPoint& point);

  bool uses_short_phases_;
  unsigned target_runnable_thread_count_;
  unsigned warp_split_period_;
  /// A separate stream, so that the other choices of a seed do not depend on how many of these
  /// occur.
  SplitMix64 reorder_rng_;
  unsigned reorder_sixteenths_;  // how many of 16 writes are reordered, where that is allowed
  bool is_strategy_phase_ = true;
  std::uint64_t phase_end_;
  std::uint64_t slice_end_ = 0;
  ThreadId random_slice_thread_ = kHost;  // the first thread of the last random slice
  unsigned max_slice_length_;
};

enum class Victim { warp, block, host };

std::unique_ptr<Scheduler> make_random(std::uint64_t seed);
std::unique_ptr<Scheduler> make_reverse_order(std::uint64_t seed);
std::unique_ptr<Scheduler> make_pct(std::uint64_t seed);
std::unique_ptr<Scheduler> make_stall(std::uint64_t seed);
std::unique_ptr<Scheduler> make_lockstep(std::uint64_t seed);
std::unique_ptr<Scheduler> make_starve(std::uint64_t seed, Victim victim);
std::unique_ptr<Scheduler> make_stale(std::uint64_t seed);

}  // namespace ring::sim
