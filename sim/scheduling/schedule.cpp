#include "sim/scheduling/schedule.hpp"

#include <algorithm>

#include <ringsim/host/finding.hpp>

#include "sim/scheduling/random_generator.hpp"

namespace ring::sim {
namespace {

using Kind = Deviation::Kind;

/// The default schedule picks a random thread once in this many steps, to leave spin loops that
/// write.
constexpr std::uint64_t kQuantum = 1 << 14;

Kind get_deviation_kind(const ChoicePoint& choice_point) {
  switch (choice_point.kind) {
    case ChoicePoint::Kind::staleness: return Kind::staleness;
    case ChoicePoint::Kind::warp_split: return Kind::warp_split;
    case ChoicePoint::Kind::write_order: return Kind::write_order;
    case ChoicePoint::Kind::block_order: return Kind::block_order;
    case ChoicePoint::Kind::host: break;
  }
  return Kind::host;
}

std::size_t get_table_index(Kind kind) {
  return static_cast<std::size_t>(std::max(kind, Kind::order));
}
std::uint64_t get_step_key(ThreadStep thread_step) {
  return std::uint64_t{thread_step.thread} << 32 | thread_step.steps;
}

}  // namespace

TimeSlice pick_default_slice(const SchedulingPoint& point) {
  if (point.step % kQuantum == kQuantum - 1) {
    SplitMix64 rng(point.step);
    const ReadyBlock* block = point.ready[rng.draw_uniform(point.ready.size())];
    const unsigned warp = rng.draw_set_bit(block->warps);
    return {block, warp * kWarpSize + rng.draw_set_bit(block->lanes[warp])};
  }
  if (const std::optional<TimeSlice> slice = point.get_continuation()) return *slice;

  const ThreadId after = point.thread + 1;
  TimeSlice next;
  for (const ReadyBlock* block : point.ready) {
    const TimeSlice slice{
        block,
        block->next_from(block == point.block ? (after - block->first) % ReadyBlock::kMaxThreadCount
                                              : 0)};
    // Ids before `after` wrap around to the end.
    if (!next.block || slice.thread() - after < next.thread() - after) next = slice;
  }
  return next;
}

std::optional<TimeSlice> pick_thread_slice(ThreadId thread, const SchedulingPoint& point) {
  for (const ReadyBlock* block : point.ready)
    if (block->has_ready(thread)) return TimeSlice{block, thread - block->first};
  return std::nullopt;
}

TimeSlice StepCounter::count(const TimeSlice& slice) {
  last_ = slice.thread();
  if (last_ >= steps_.size()) steps_.resize(last_ + std::size_t{kWarpSize});
  ++steps_[last_];
  return {slice.block, slice.index};
}

ThreadStep StepCounter::locate_choice(const ChoicePoint& choice_point) {
  if (choice_point.kind == ChoicePoint::Kind::host) return {kHost, host_choices_++};
  if (choice_point.kind == ChoicePoint::Kind::block_order) return {kHost, block_choices_++};
  return get_last_step();
}

Recorder::Recorder(std::shared_ptr<Scheduler> inner, std::uint64_t seed)
    : inner_(std::move(inner)), schedule_{seed, inner_->get_target_runnable_thread_count()} {}

TimeSlice Recorder::pick(const SchedulingPoint& point) {
  const std::optional<TimeSlice> rest = point.get_remaining_slice(slice_end_);
  const TimeSlice slice = rest ? *rest : inner_->pick(point);
  slice_end_ = point.step + slice.steps;

  const ThreadId thread = slice.thread();
  if (thread != pick_default_slice(point).thread()) {
    schedule_.deviations.push_back({point.preempts(thread) ? Kind::preemption : Kind::order,
                                    point.step, counter_.get_last_step(), thread});
  }
  if (intervals_.size() < kMaxIntervalCount) {
    if (intervals_.empty() || intervals_.back().thread != thread)
      intervals_.push_back({thread, slice.block->first});
    intervals_.back().until = counter_.get_step_count(thread) + 1;
  }
  return counter_.count(slice);
}

unsigned Recorder::choose(const ChoicePoint& choice_point) {
  const ThreadStep thread_step = counter_.locate_choice(choice_point);
  const unsigned option = inner_->choose(choice_point);
  if (option != 0)
    schedule_.deviations.push_back(
        {get_deviation_kind(choice_point), choice_point.step, thread_step, option});
  return option;
}

Replayer::Replayer(Schedule schedule, Mismatch mismatch)
    : schedule_(std::move(schedule)), on_mismatch_(mismatch) {
  for (std::size_t i = 0; i < schedule_.deviations.size(); ++i) {
    const Deviation& deviation = schedule_.deviations[i];
    deviation_indices_[get_table_index(deviation.kind)].emplace(get_step_key(deviation.thread_step),
                                                                i);
  }
}

TimeSlice Replayer::pick(const SchedulingPoint& point) {
  if (const Deviation* deviation =
          find_deviation(Kind::order, counter_.get_last_step(), point.step)) {
    if (const std::optional<TimeSlice> slice = pick_thread_slice(deviation->choice, point)) {
      record_replayed(*deviation, point.step);
      return counter_.count(*slice);
    }
    report_divergence("the thread that is to run next is not ready");
  }
  return counter_.count(pick_default_slice(point));
}

unsigned Replayer::choose(const ChoicePoint& choice_point) {
  return get_option(choice_point, counter_.locate_choice(choice_point));
}

unsigned Replayer::get_option(const ChoicePoint& choice_point, ThreadStep thread_step) {
  const Deviation* deviation =
      find_deviation(get_deviation_kind(choice_point), thread_step, choice_point.step);
  if (!deviation) return 0;
  if (deviation->choice >= choice_point.option_count) {
    report_divergence("the recorded option does not exist");
    return 0;
  }
  record_replayed(*deviation, choice_point.step);
  return deviation->choice;
}

const Deviation* Replayer::find_deviation(Kind kind, ThreadStep thread_step, std::uint64_t step) {
  if (replayed_count_ < schedule_.deviations.size() &&
      step > schedule_.deviations[replayed_count_].step)
    report_divergence("the run has no such choice point at that step");
  const auto& indices = deviation_indices_[get_table_index(kind)];
  const auto found = indices.find(get_step_key(thread_step));
  return found == indices.end() ? nullptr : &schedule_.deviations[found->second];
}

void Replayer::record_replayed(const Deviation& deviation, std::uint64_t step) {
  if (reason_.empty() && &deviation == schedule_.deviations.data() + replayed_count_ &&
      deviation.step == step) {
    ++replayed_count_;
  } else {
    report_divergence("the threads reach the deviation at a different step");
  }
}

void Replayer::report_divergence(const char* reason) {
  if (!reason_.empty()) return;
  reason_ = reason;
  if (on_mismatch_ == Mismatch::throw_error)
    throw Error("the code no longer follows the schedule: " + reason_);
}

}  // namespace ring::sim
