// Delta debugging (Zeller and Hildebrandt, TSE 2002), alternately on two representations.
//
// Removing a switch from a schedule changes all later decisions, so few removals from a random
// schedule still fail. Removing an execution interval only defers its steps, and the others keep
// their order. So intervals are minimised first, whole threads at a time, and then deviations.
#include "sim/scheduling/shrink.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

namespace ring::sim {
namespace {

using ExecutionInterval = Recorder::ExecutionInterval;
using Intervals = std::vector<ExecutionInterval>;

constexpr std::uint32_t kUntilBlocked = std::numeric_limits<std::uint32_t>::max();

/// Replays the intervals as far as they are feasible, and then the default schedule.
class IntervalReplayScheduler final : public Scheduler {
 public:
  IntervalReplayScheduler(std::span<const ExecutionInterval> intervals, Schedule data_choices)
      : intervals_(intervals),
        choice_replayer_(std::move(data_choices), Replayer::Mismatch::ignore) {}

  TimeSlice pick(const SchedulingPoint& point) override { return counter_.count(pick_next(point)); }
  unsigned choose(const ChoicePoint& choice_point) override {
    return choice_replayer_.get_option(choice_point, counter_.locate_choice(choice_point));
  }
  unsigned get_target_runnable_thread_count() override {
    return choice_replayer_.get_target_runnable_thread_count();
  }

 private:
  TimeSlice pick_next(const SchedulingPoint& point) {
    const bool can_continue = point.thread_is_ready() && !point.yielding;
    if (std::exchange(is_running_peer_, false)) {
      if (can_continue) return pick_barrier_peer(*point.block, point.thread);
      if (point.yielding) pop_interval();
    }
    for (; !intervals_.empty(); pop_interval()) {
      const ExecutionInterval& interval = intervals_.front();
      if (counter_.get_step_count(interval.thread) >= interval.until) continue;
      if (interval.until == kUntilBlocked && has_begun_ && !can_continue) continue;
      const auto block = std::ranges::find(point.ready, interval.block, &ReadyBlock::first);
      if (block == point.ready.end()) continue;
      if (!(*block)->has_ready(interval.thread))
        return pick_barrier_peer(**block, *block == point.block ? point.thread : interval.thread);
      has_begun_ = true;
      return {*block, interval.thread - interval.block};
    }
    return pick_default_slice(point);
  }

  /// The interval's thread may wait at a barrier for threads whose own intervals were removed.
  TimeSlice pick_barrier_peer(const ReadyBlock& block, ThreadId from) {
    is_running_peer_ = true;
    return {&block, block.next_from(from - block.first)};
  }

  void pop_interval() {
    intervals_ = intervals_.subspan(1);
    has_begun_ = false;
  }

  std::span<const ExecutionInterval> intervals_;
  Replayer choice_replayer_;
  StepCounter counter_;
  bool has_begun_ = false;
  bool is_running_peer_ = false;
};

auto get_cost(const Schedule& schedule) {
  return std::pair(schedule.deviations.size() - schedule.count(Deviation::Kind::order),
                   schedule.deviations.size());
}

class Shrinker {
 public:
  Shrinker(const Recorder& failed, const FailurePredicate& predicate, ShrinkBudget budget)
      : predicate_(predicate),
        budget_(budget),
        best_(failed.get_schedule()),
        intervals_(failed.get_intervals()) {}

  ShrinkResult run() && {
    for (bool improved = true; improved && has_budget();) {
      const auto before = get_cost(best_);
      if (intervals_.size() < Recorder::kMaxIntervalCount) minimize_intervals();
      minimize_deviations();
      improved = get_cost(best_) < before;
    }
    const bool is_minimal = has_budget() || best_.deviations.empty();
    return {std::move(best_), is_minimal};
  }

 private:
  bool has_budget() const { return trials_ < budget_.trials && work_ < budget_.work; }

  bool fails_under(std::shared_ptr<Scheduler> scheduler) {
    const auto recorder = std::make_shared<Recorder>(std::move(scheduler), best_.seed);
    const Trial trial = predicate_(recorder);
    ++trials_;
    work_ += trial.work;
    if (trial.fails && get_cost(recorder->get_schedule()) < get_cost(best_)) {
      best_ = recorder->get_schedule();
      intervals_ = recorder->get_intervals();
    }
    return trial.fails;
  }

  /// Removes chunks of decreasing size from `items`, wherever `still_fails` accepts the rest.
  template <class T, class StillFails>
  void minimize_by_ddmin(std::vector<T>& items, StillFails still_fails) {
    for (std::size_t run = std::bit_ceil(items.size()); run > 0; run /= 2) {
      for (std::size_t end = items.size(); end > 0 && has_budget(); end -= std::min(run, end)) {
        std::vector<T> rest = items;
        rest.erase(rest.begin() + (end - std::min(run, end)), rest.begin() + end);
        if (still_fails(rest)) items = std::move(rest);
      }
    }
  }

  void minimize_intervals() {
    Intervals intervals = intervals_;
    Schedule data_choices = best_;
    std::erase_if(data_choices.deviations, [](const Deviation& each) { return each.is_switch(); });
    const auto fail = [&](const Intervals& plan) {
      return fails_under(std::make_shared<IntervalReplayScheduler>(plan, data_choices));
    };
    const auto select_intervals = [&](const std::vector<ThreadId>& threads) {
      Intervals kept = intervals;
      std::erase_if(kept, [&](const ExecutionInterval& interval) {
        return !std::ranges::binary_search(threads, interval.thread);
      });
      return kept;
    };

    std::vector<ThreadId> threads;
    for (const ExecutionInterval& interval : intervals) threads.push_back(interval.thread);
    std::ranges::sort(threads);
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
    minimize_by_ddmin(
        threads, [&](const std::vector<ThreadId>& rest) { return fail(select_intervals(rest)); });
    intervals = select_intervals(threads);
    minimize_by_ddmin(data_choices.deviations, [&](const std::vector<Deviation>& rest) {
      return fails_under(std::make_shared<IntervalReplayScheduler>(
          intervals, Schedule{data_choices.seed, data_choices.breadth, rest}));
    });
    minimize_by_ddmin(intervals, fail);
    for (std::size_t i = intervals.size(); i-- > 0 && has_budget();) {
      const std::uint32_t until = std::exchange(intervals[i].until, kUntilBlocked);
      if (!fail(intervals)) intervals[i].until = until;
    }
    minimize_by_ddmin(intervals, fail);
  }

  void minimize_deviations() {
    std::vector<Deviation> deviations = best_.deviations;
    minimize_by_ddmin(deviations, [&](const std::vector<Deviation>& rest) {
      return fails_under(std::make_shared<Replayer>(Schedule{best_.seed, best_.breadth, rest},
                                                    Replayer::Mismatch::ignore));
    });
  }

  const FailurePredicate& predicate_;
  ShrinkBudget budget_;
  Schedule best_;
  Intervals intervals_;  // of best_
  std::uint64_t trials_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace

ShrinkResult shrink(const Recorder& failed, const FailurePredicate& predicate,
                    ShrinkBudget budget) {
  return Shrinker(failed, predicate, budget).run();
}

}  // namespace ring::sim
