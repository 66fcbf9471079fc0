#include "host/explore/schedule_shrinking.hpp"

#include <algorithm>
#include <format>

#include "host/explore/seeds.hpp"
#include "host/report/counterexample.hpp"
#include "sim/scheduling/shrink.hpp"

namespace ring {
namespace {

constexpr std::uint64_t kMaxAutomaticWork = 200'000;  // of the failing run
constexpr std::uint64_t kMaxShrinkableStepCount = 4'000'000;
constexpr sim::ShrinkBudget kAutomaticBudget{1'000, 4'000'000};
constexpr sim::ShrinkBudget kFullBudget{20'000, 400'000'000};

class ScheduleShrinker {
 public:
  ScheduleShrinker(const Workload& workload, const ExplorationOptions& options, Report& report)
      : workload_(workload), options_(options), report_(report), simulator_(options.simulator) {
    simulator_.seed = report.seed.value_or(0);
    simulator_.trap_on_finding = false;
    simulator_.observer = nullptr;
  }

  sim::Schedule run(const SchedulerFactory& make_scheduler) {
    const std::uint64_t seed = simulator_.seed;
    const auto recorder = std::make_shared<sim::Recorder>(
        make_scheduler ? make_scheduler(seed) : sim::make_default_scheduler(seed), seed);
    const RunOutcome recorded = run_trial(recorder);
    if (!find_target(recorded)) {
      report_unreproduced_finding(recorded);
      return recorder->get_schedule();
    }
    const std::uint64_t step_count = recorded.statistics.step_count;
    if (step_count > kMaxShrinkableStepCount) {
      report_.notes.push_back(
          std::format("The schedule has {} steps, and at most {} can be shrunk.", step_count,
                      kMaxShrinkableStepCount));
      return recorder->get_schedule();
    }

    // A modified schedule may spin for much longer than the original.
    const std::uint64_t step_limit = 4 * step_count + 300'000;
    if (simulator_.max_steps == 0 || simulator_.max_steps > step_limit)
      simulator_.max_steps = step_limit;
    const sim::ShrinkResult result = shrink_schedule(*recorder);
    if (!result.schedule.deviations.empty()) {
      add_counterexample(result);
    } else if (is_explicit_) {
      report_.notes.emplace_back(
          "The finding needs no special schedule: it occurs in the default schedule.");
    }
    return result.schedule;
  }

 private:
  RunOutcome run_trial(std::shared_ptr<sim::Scheduler> scheduler,
                       std::shared_ptr<sim::Observer> observer = nullptr) {
    if (options_.on_progress)
      options_.on_progress("shrinking trials", report_.stats.shrink_schedule_count, 0);
    ++report_.stats.shrink_schedule_count;
    RunOptions run_options{.simulator = simulator_};
    run_options.simulator.scheduler = std::move(scheduler);
    run_options.simulator.observer = std::move(observer);
    return workload_.run(run_options);
  }

  RunOutcome replay_schedule(const sim::Schedule& schedule,
                             std::shared_ptr<sim::Observer> observer = nullptr) {
    return run_trial(std::make_shared<sim::Replayer>(schedule, sim::Replayer::Mismatch::ignore),
                     std::move(observer));
  }

  /// The report's first finding, as it occurs in `outcome`; null if it does not.
  const Finding* find_target(const RunOutcome& outcome) const {
    const auto found = std::ranges::find_if(outcome.findings, [&](const Finding& finding) {
      return is_same_finding(finding, report_.findings.front());
    });
    return outcome.verdict == Verdict::fail && found != outcome.findings.end() ? &*found : nullptr;
  }

  /// A use of an undefined value is detected by comparing two runs, so no single run shows it.
  void report_unreproduced_finding(const RunOutcome& recorded) {
    const bool needs_two_runs =
        !(recorded.undefined_shuffles.empty() && recorded.uninitialized_sources.empty()) &&
        !should_stop(options_);
    const char* reason = needs_two_runs          ? "the finding comes from comparing two runs"
                         : should_stop(options_) ? "the run was stopped"
                                                 : "the finding did not recur";
    if (!options_.save_schedule.empty() && !needs_two_runs)
      throw Error(std::format("cannot save the schedule: {}", reason));
    if (is_explicit_ && shrinks_)
      report_.notes.push_back(std::format("The schedule was not shrunk: {}.", reason));
  }

  sim::ShrinkResult shrink_schedule(const sim::Recorder& recorder) {
    if (!shrinks_) return {recorder.get_schedule(), true};
    sim::Schedule default_schedule = recorder.get_schedule();
    default_schedule.deviations.clear();
    if (find_target(replay_schedule(default_schedule))) return {default_schedule, true};

    const sim::ShrinkBudget budget = is_explicit_ ? kFullBudget : kAutomaticBudget;
    const auto test_scheduler = [&](const std::shared_ptr<sim::Scheduler>& scheduler) {
      const RunOutcome outcome = run_trial(scheduler);
      return sim::Trial{find_target(outcome) != nullptr,
                        should_stop(options_) ? budget.work : outcome.statistics.work};
    };
    return sim::shrink(recorder, test_scheduler, budget);
  }

  void add_counterexample(const sim::ShrinkResult& result) {
    const RunOutcome outcome = replay_schedule(result.schedule);
    if (const Finding* finding = find_target(outcome)) {
      report_.counterexample = build_counterexample(
          result.schedule, *finding, [&](std::shared_ptr<sim::Observer> observer) {
            RunOutcome replayed = replay_schedule(result.schedule, std::move(observer));
            return ReplayResult{std::move(replayed.findings), replayed.statistics.step_count};
          });
      report_.counterexample->is_shrunk = shrinks_;
    }
    if (result.is_minimal) return;
    report_.notes.emplace_back(is_explicit_
                                   ? "Shrinking stopped early, so a simpler schedule may exist."
                                   : "Shrinking stopped early; --shrink has a larger budget.");
  }

  const Workload& workload_;
  const ExplorationOptions& options_;
  Report& report_;
  SimulatorOptions simulator_;
  bool is_explicit_ = options_.shrink == Shrinking::full || !options_.save_schedule.empty();
  /// By default, a schedule from a file is reported unchanged.
  bool shrinks_ = options_.shrink != Shrinking::none && (is_explicit_ || options_.replay.empty());
};

}  // namespace

std::optional<sim::Schedule> shrink_failing_schedule(const Workload& workload,
                                                     const ExplorationOptions& options,
                                                     const SchedulerFactory& make_scheduler,
                                                     Report& report) {
  const bool is_too_large =
      options.shrink == Shrinking::automatic && report.seed_work > kMaxAutomaticWork;
  if (options.save_schedule.empty() && (options.shrink == Shrinking::none || is_too_large))
    return std::nullopt;
  const Stopwatch stopwatch;
  sim::Schedule schedule = ScheduleShrinker(workload, options, report).run(make_scheduler);
  report.stats.shrink_seconds += stopwatch.get_seconds();
  return schedule;
}

}  // namespace ring
