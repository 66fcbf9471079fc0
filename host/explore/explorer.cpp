#include "host/explore/explorer.hpp"

#include <algorithm>
#include <format>

#include <ringsim/host/search.hpp>

#include "host/explore/exhaustive.hpp"
#include "host/explore/schedule_file.hpp"
#include "host/explore/schedule_shrinking.hpp"
#include "host/explore/seeds.hpp"
#include "host/report/format.hpp"
#include "host/system/output_file.hpp"

namespace ring {
namespace {

void validate_options(const ExplorationOptions& options) {
  const bool replays = !options.replay.empty();
  if (int{!options.strategy.empty()} + int{options.exhaustive} + int{replays} > 1)
    throw Error("give only one of --strategy, --exhaustive and --replay");
  if (options.preemptions && !options.exhaustive) throw Error("--preemptions needs --exhaustive");
  if (options.preemptions > ExhaustiveSearch::kMaxStepCount) {
    throw Error(std::format("--preemptions is {}, and the maximum is {}", *options.preemptions,
                            ExhaustiveSearch::kMaxStepCount));
  }
  if (options.exhaustive &&
      (options.jobs != 1 || options.shard.count > 1 || !options.simulator.checks))
    throw Error("--exhaustive cannot be combined with --jobs, --shard or --no-checks");
  if (replays && (options.schedules || options.shard.count > 1))
    throw Error("--replay cannot be combined with --schedules or --shard");
}

/// Throws Error at the first line of `file` that the workload does not follow.
void require_replayable(const Workload& workload, SimulatorOptions simulator,
                        const ScheduleFile& file) {
  const auto replayer =
      std::make_shared<sim::Replayer>(file.schedule, sim::Replayer::Mismatch::throw_error);
  simulator.seed = file.schedule.seed;
  simulator.scheduler = replayer;
  simulator.trap_on_finding = false;
  std::string reason = "the run ends before that step";
  try {
    const RunOutcome outcome = workload.run({.simulator = simulator});
    if (replayer->get_replayed_count() == file.lines.size() &&
        replayer->get_divergence_reason().empty())
      return;
    if (is_stop_requested(simulator)) return;
    if (!outcome.findings.empty())
      reason += std::format(", with a finding of kind {}", name_of(outcome.findings.back().kind));
  } catch (const Error&) {
    if (replayer->get_divergence_reason().empty()) throw;
    reason = replayer->get_divergence_reason();
  }
  throw Error(
      {file.path, file.lines[std::min(replayer->get_replayed_count(), file.lines.size() - 1)]},
      std::format("{} no longer follows this schedule: {}. Search again with the current "
                  "code, and save a new schedule",
                  workload.get_name(), reason));
}

SchedulerFactory make_replay_factory(const sim::Schedule& schedule) {
  return [schedule](std::uint64_t) {
    return std::make_shared<sim::Replayer>(schedule, sim::Replayer::Mismatch::ignore);
  };
}

}  // namespace

Exploration explore(const Workload& workload, const ExplorationOptions& options) {
  validate_options(options);
  ExplorationOptions seed_options = options;
  SchedulerFactory make_scheduler;
  std::optional<ExhaustiveRun> exhaustive_run;
  if (options.exhaustive) {
    exhaustive_run = search_exhaustively(workload, options);
    seed_options.schedules = 1;
    make_scheduler = make_replay_factory(exhaustive_run->schedule);
  } else if (!options.replay.empty()) {
    const ScheduleFile file = read_schedule_file(options.replay);
    if (options.seed && options.seed != file.schedule.seed) {
      throw Error(std::format("--seed is {}, but the file of --replay has seed {}", *options.seed,
                              file.schedule.seed));
    }
    require_replayable(workload, options.simulator, file);
    seed_options.seed = file.schedule.seed;
    make_scheduler = make_replay_factory(file.schedule);
  } else if (!options.strategy.empty()) {
    make_scheduler = std::bind_front(strategy, options.strategy);
  }

  Exploration exploration =
      explore_seeds(workload, seed_options, get_seed_range(workload, seed_options), make_scheduler);
  Report& report = exploration.report;
  if (exhaustive_run) merge_exhaustive_run(*exhaustive_run, report);

  if (report.verdict == Verdict::fail) {
    const auto schedule = shrink_failing_schedule(workload, options, make_scheduler, report);
    if (schedule && !options.save_schedule.empty()) {
      const std::string comment = report.counterexample ? format_text(*report.counterexample) : "";
      write_output_file(options.save_schedule, format_schedule_file(*schedule, comment));
      exploration.has_saved_schedule = true;
    }
  } else if (!options.save_schedule.empty()) {
    report.notes.emplace_back("No schedule failed, so none was saved.");
  }
  if (!options.replay.empty() || (options.exhaustive && !options.seed)) {
    for (Finding& finding : report.findings) finding.seed.reset();
  }
  return exploration;
}

}  // namespace ring
