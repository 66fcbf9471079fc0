#include "host/explore/exhaustive.hpp"

#include <format>

#include <ringsim/host/search.hpp>

#include "host/explore/seeds.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

// Without --schedules, the search ends at either limit.
constexpr std::uint64_t kMaxExhaustiveScheduleCount = 100'000;
constexpr std::uint64_t kMaxExhaustiveWork = 10'000'000;

std::string format_summary(Coverage coverage, const ExplorationOptions& options) {
  switch (coverage) {
    case Coverage::complete: return "Every schedule is covered.";
    case Coverage::within_bound:
      return std::format("Every schedule with at most {} is covered, and others were left out.",
                         format_count(options.preemptions.value_or(0), "preemption"));
    case Coverage::too_large:
      return std::format(
          "Not every schedule is covered: the search follows at most {} threads for {} steps.",
          ExhaustiveSearch::kMaxThreadCount - 1, ExhaustiveSearch::kMaxStepCount);
    case Coverage::unfinished: break;
  }
  if (has_timed_out(options)) return "Timed out before every schedule was covered.";
  if (should_stop(options)) return "Interrupted before every schedule was covered.";
  return "Not every schedule is covered. --schedules N raises the limit, and --preemptions N "
         "reduces the search space.";
}

}  // namespace

ExhaustiveRun search_exhaustively(const Workload& workload, const ExplorationOptions& options) {
  const Stopwatch stopwatch;
  const std::uint64_t max_count = options.schedules.value_or(kMaxExhaustiveScheduleCount);
  ExhaustiveRun run{.schedule = {.seed = options.seed.value_or(0)}};
  ExhaustiveSearch search(options.preemptions);
  SimulatorOptions simulator = options.simulator;
  simulator.seed = run.schedule.seed;

  while (!run.has_failed && search.next(simulator) && run.schedule_count < max_count &&
         (options.schedules || run.stats.work < kMaxExhaustiveWork)) {
    const auto recorder = std::make_shared<sim::Recorder>(simulator.scheduler, simulator.seed);
    simulator.scheduler = recorder;
    const RunOutcome outcome = workload.run({.simulator = simulator});
    if (should_stop(options)) break;
    ++run.schedule_count;
    if (options.on_progress) options.on_progress("schedules", run.schedule_count, 0);
    add_statistics(outcome.statistics, run.stats);
    run.has_failed = outcome.verdict != Verdict::pass;
    if (run.has_failed) run.schedule = recorder->get_schedule();
  }
  run.is_complete = search.coverage() == Coverage::complete;
  run.has_timed_out = !run.is_complete && has_timed_out(options);
  run.summary = format_summary(search.coverage(), options);
  run.stats.run_seconds = stopwatch.get_seconds();
  return run;
}

void merge_exhaustive_run(const ExhaustiveRun& run, Report& report) {
  if (run.has_failed && report.verdict == Verdict::pass) {
    throw Error(
        "a schedule failed and then passed when it was repeated, so the code depends on something "
        "other than the schedule");
  }
  report.schedule_count = run.schedule_count;
  report.stats = run.stats;
  if (run.has_timed_out) report.early_stop = EarlyStop::timeout;
  if (!report.findings.empty()) return;
  report.notes = {run.summary};
  if (!run.is_complete) report.verdict = Verdict::inconclusive;
}

}  // namespace ring
