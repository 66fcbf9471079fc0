#include "host/explore/seeds.hpp"

#include <algorithm>
#include <format>
#include <thread>
#include <utility>

#include "host/explore/worker_pool.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

/// A passing schedule with a lower seed is repeated with different undefined values. The rule uses
/// the seed, so that the result does not depend on jobs or shards.
constexpr std::uint64_t kRerunSeedCount = 4;

/// Schedules are indexed from 0 within the shard, and are recorded strictly in index order.
class SeedLoop {
 public:
  SeedLoop(const Workload& workload, const ExplorationOptions& options, const SeedRange& seeds,
           const SchedulerFactory& make_scheduler,
           const std::function<void(Transcript)>& on_transcript)
      : workload_(workload),
        options_(options),
        seeds_(seeds),
        make_scheduler_(make_scheduler),
        on_transcript_(on_transcript) {}

  Exploration run() && {
    const Stopwatch stopwatch;
    report_.name = workload_.get_name();
    const unsigned jobs = options_.jobs == 0 ? std::thread::hardware_concurrency() : options_.jobs;
    const std::uint64_t job_count = std::min<std::uint64_t>(jobs, seeds_.count);
    if (job_count > 1 && !on_transcript_) {
      run_in_parallel(job_count);
    } else {
      while (should_continue()) record_outcome(run_index(report_.schedule_count));
    }
    report_.stats.run_seconds = stopwatch.get_seconds();
    if (report_.verdict == Verdict::pass && report_.schedule_count < seeds_.count)
      record_early_stop();
    return {std::move(report_), used_suppressions_};
  }

 private:
  RunOutcome run_index(std::uint64_t index) const {
    RunOptions run_options{.simulator = options_.simulator,
                           .records_transcript = static_cast<bool>(on_transcript_),
                           .summarizes_kernels = index == 0};
    const std::uint64_t seed = run_options.simulator.seed = seeds_.get_seed(index);
    const bool is_rerun_seed = seed < kRerunSeedCount || seed == options_.seed;
    return run_schedule(workload_, run_options, make_scheduler_,
                        is_rerun_seed ? Rerun::always : Rerun::after_failure);
  }

  /// A schedule-independent workload still runs all its seeds if they fit in the budget.
  EarlyStop get_budget_stop() const {
    if (!seeds_.max_work || report_.schedule_count == 0) return EarlyStop::none;
    const std::uint64_t work = report_.stats.work;
    if (is_schedule_independent_ && work / report_.schedule_count > *seeds_.max_work / seeds_.count)
      return EarlyStop::schedule_independent;
    const bool has_minimum = report_.schedule_count >= ScheduleBudget::kMinScheduleCount;
    return has_minimum && work >= *seeds_.max_work ? EarlyStop::work_budget : EarlyStop::none;
  }

  bool should_continue() const {
    if (options_.on_progress)
      options_.on_progress("schedules", report_.schedule_count, seeds_.count);
    return report_.verdict == Verdict::pass && report_.schedule_count < seeds_.count &&
           !should_stop(options_) && get_budget_stop() == EarlyStop::none;
  }

  /// This process acts as the last job for schedule 0, because the report needs its output.
  void run_in_parallel(std::uint64_t job_count) {
    WorkerPool workers(
        [this](std::uint64_t index) {
          const RunOutcome outcome = run_index(index);
          return WorkerResult{outcome.verdict == Verdict::pass, outcome.statistics};
        },
        1, seeds_.count);
    for (std::uint64_t job = 1; job < job_count; ++job) workers.start_worker();
    if (should_continue()) record_outcome(run_index(0));
    if (should_continue()) workers.start_worker();
    while (should_continue()) {
      const std::optional<WorkerResult> result = workers.poll_result(report_.schedule_count);
      if (!result) continue;
      if (result->has_passed) {
        record_statistics(result->statistics);
      } else {
        record_outcome(repeat_failure(report_.schedule_count));
      }
    }
  }

  RunOutcome repeat_failure(std::uint64_t index) const {
    RunOutcome outcome = run_index(index);
    if (outcome.verdict != Verdict::pass || should_stop(options_)) return outcome;
    throw Error(std::format(
        "{}: seed {} failed in a worker and passed when it was repeated, so the code depends on "
        "something other than the schedule",
        report_.name, seeds_.get_seed(index)));
  }

  void record_statistics(const RunStatistics& statistics) {
    ++report_.schedule_count;
    add_statistics(statistics, report_.stats);
    used_suppressions_ |= statistics.used_suppressions;
    is_schedule_independent_ &= statistics.is_schedule_independent;
  }

  void record_outcome(RunOutcome outcome) {
    const bool is_first = report_.schedule_count == 0;
    if (outcome.verdict == Verdict::inconclusive && is_stop_requested(options_.simulator)) {
      // The positions of the threads are of interest only if no schedule has completed.
      if (is_first) report_.findings = std::move(outcome.findings);
      return;
    }
    if (is_first || outcome.verdict != Verdict::pass) {
      report_.seed = seeds_.get_seed(report_.schedule_count);
      report_.seed_work = outcome.statistics.work;
      report_.verdict = outcome.verdict;
      report_.findings = std::move(outcome.findings);
      report_.kernels = std::move(outcome.kernels);
      report_.output = std::move(outcome.output);
    }
    record_statistics(outcome.statistics);
    if (on_transcript_ && outcome.verdict == Verdict::pass)
      on_transcript_(std::move(outcome.transcript));
  }

  void record_early_stop() {
    report_.early_stop = get_budget_stop();
    if (report_.early_stop != EarlyStop::none) return;
    const std::uint64_t count = report_.schedule_count;
    const bool is_timeout = has_timed_out(options_);
    if (is_timeout) report_.early_stop = EarlyStop::timeout;
    const bool is_proven = count > 0 && is_schedule_independent_;
    if (is_timeout && (count >= ScheduleBudget::kMinScheduleCount || is_proven)) return;

    report_.verdict = Verdict::inconclusive;
    std::string note = std::format("{} after {} of {}", is_timeout ? "Timed out" : "Interrupted",
                                   count, format_count(seeds_.count, "schedule"));
    if (count > 0) {
      note += std::format(": seeds {} to {}{} passed", seeds_.first_seed,
                          seeds_.get_seed(count - 1), seeds_.stride > 1 ? " of this shard" : "");
    }
    report_.notes.push_back(note + '.');
  }

  const Workload& workload_;
  const ExplorationOptions& options_;
  const SeedRange& seeds_;
  const SchedulerFactory& make_scheduler_;
  const std::function<void(Transcript)>& on_transcript_;
  Report report_;
  SuppressionSet used_suppressions_;
  bool is_schedule_independent_ = true;
};

}  // namespace

SeedRange get_seed_range(const Workload& workload, const ExplorationOptions& options) {
  const auto [shard_index, shard_count] = options.shard;
  if (shard_count == 0 || shard_index > shard_count) {
    throw Error(
        std::format("--shard is {}/{}, but I/N needs N >= 1 and I <= N", shard_index, shard_count));
  }
  if (options.schedules == 0) throw Error("--schedules is 0, and the minimum is 1");
  const ScheduleBudget budget = workload.get_budget();
  std::optional<std::uint64_t> requested_count = options.schedules;
  if (!requested_count) requested_count = options.seed ? 1 : budget.schedule_count;
  const std::uint64_t total = requested_count.value_or(budget.max_schedule_count);
  const std::uint64_t offset = shard_index % shard_count;
  return {.first_seed = options.seed.value_or(0) + offset,
          .stride = shard_count,
          .count = offset < total ? (total - offset - 1) / shard_count + 1 : 0,
          .max_work = requested_count ? std::nullopt : std::optional(budget.max_work)};
}

Exploration explore_seeds(const Workload& workload, const ExplorationOptions& options,
                          const SeedRange& seeds, const SchedulerFactory& make_scheduler,
                          const std::function<void(Transcript)>& on_transcript) {
  Exploration exploration = SeedLoop(workload, options, seeds, make_scheduler, on_transcript).run();
  RunOptions run_options{.simulator = options.simulator};
  run_options.simulator.seed = exploration.report.seed.value_or(0);
  exploration.replay = [&workload, run_options,
                        make_scheduler](std::shared_ptr<sim::Observer> observer) mutable {
    run_options.simulator.observer = std::move(observer);
    RunOutcome outcome = run_schedule(workload, run_options, make_scheduler, Rerun::after_failure);
    return ReplayResult{std::move(outcome.findings), outcome.statistics.step_count};
  };
  return exploration;
}

bool has_timed_out(const ExplorationOptions& options) {
  return options.deadline && std::chrono::steady_clock::now() >= *options.deadline;
}

bool should_stop(const ExplorationOptions& options) {
  return is_stop_requested(options.simulator) || has_timed_out(options);
}

void add_statistics(const RunStatistics& statistics, Report::Stats& total) {
  total.steps += statistics.step_count;
  total.work += statistics.work;
  total.messages += statistics.message_count;
}

}  // namespace ring
