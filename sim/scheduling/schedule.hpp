// Schedulers that record and replay a Schedule.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include <ringsim/host/schedule.hpp>

namespace ring::sim {

/// One step of the default schedule.
TimeSlice pick_default_slice(const SchedulingPoint& point);
/// One step of `thread`, if it is ready.
std::optional<TimeSlice> pick_thread_slice(ThreadId thread, const SchedulingPoint& point);

/// Counts each thread's steps, for a scheduler whose slices are single steps.
class StepCounter {
 public:
  TimeSlice count(const TimeSlice& slice);
  std::uint32_t get_step_count(ThreadId thread) const {
    return thread < steps_.size() ? steps_[thread] : 0;
  }
  ThreadStep get_last_step() const { return {last_, get_step_count(last_)}; }
  /// Call it once for each choice point.
  ThreadStep locate_choice(const ChoicePoint& choice_point);

 private:
  std::vector<std::uint32_t> steps_;
  ThreadId last_ = kHost;
  std::uint32_t host_choices_ = 0;
  std::uint32_t block_choices_ = 0;
};

/// Forwards to another scheduler, and records its decisions.
class Recorder final : public Scheduler {
 public:
  /// Consecutive steps of one thread, up to its `until`-th.
  struct ExecutionInterval {
    ThreadId thread = kHost;
    ThreadId block = kHost;
    std::uint32_t until = 0;
  };
  static constexpr std::size_t kMaxIntervalCount = 1 << 16;

  Recorder(std::shared_ptr<Scheduler> inner, std::uint64_t seed);

  TimeSlice pick(const SchedulingPoint& point) override;
  unsigned choose(const ChoicePoint& choice_point) override;
  unsigned get_target_runnable_thread_count() override { return schedule_.breadth; }
  bool may_reorder_writes() override { return inner_->may_reorder_writes(); }

  const Schedule& get_schedule() const { return schedule_; }
  /// The first kMaxIntervalCount intervals.
  const std::vector<ExecutionInterval>& get_intervals() const { return intervals_; }

 private:
  std::shared_ptr<Scheduler> inner_;
  Schedule schedule_;
  std::vector<ExecutionInterval> intervals_;
  StepCounter counter_;
  std::uint64_t slice_end_ = 0;
};

class Replayer final : public Scheduler {
 public:
  /// The action on a deviation that cannot be replayed at its step.
  enum class Mismatch { ignore, throw_error };

  Replayer(Schedule schedule, Mismatch mismatch);

  TimeSlice pick(const SchedulingPoint& point) override;
  unsigned choose(const ChoicePoint& choice_point) override;
  unsigned get_target_runnable_thread_count() override { return schedule_.breadth; }

  /// The number of leading deviations that were replayed exactly.
  std::size_t get_replayed_count() const { return replayed_count_; }
  /// Why the run diverged from the schedule, as a clause. Empty if it has not.
  const std::string& get_divergence_reason() const { return reason_; }

  /// The recorded option, for a scheduler that picks threads by itself.
  unsigned get_option(const ChoicePoint& choice_point, ThreadStep thread_step);

 private:
  const Deviation* find_deviation(Deviation::Kind kind, ThreadStep thread_step, std::uint64_t step);
  void record_replayed(const Deviation& deviation, std::uint64_t step);
  void report_divergence(const char* reason);

  Schedule schedule_;
  Mismatch on_mismatch_;
  std::array<std::unordered_map<std::uint64_t, std::size_t>, 7>
      deviation_indices_;  // by kind, then thread step
  StepCounter counter_;
  std::size_t replayed_count_ = 0;
  std::string reason_;
};

}  // namespace ring::sim
