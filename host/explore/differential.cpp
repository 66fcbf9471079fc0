#include "host/explore/differential.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "host/explore/seeds.hpp"

namespace ring {
namespace {

/// At least this many schedules must agree on a value before a mismatch with it is reported.
constexpr std::uint64_t kConfirmingScheduleCount = 8;

}  // namespace

Report compare_with_gpu(const Workload& workload, const GpuRun& gpu_run,
                        const TranscriptTolerances& tolerances, const ExplorationOptions& options,
                        const std::function<void(const Mismatch&, Finding&)>& add_sites) {
  std::vector<Transcript> references;
  Comparison comparison;
  const auto simulate_and_compare = [&](const SeedRange& seeds) {
    references.clear();
    Report report = explore_seeds(workload, options, seeds, {}, [&](Transcript transcript) {
                      if (references.empty() || transcript != references.front())
                        references.push_back(std::move(transcript));
                    }).report;
    if (report.verdict == Verdict::pass && gpu_run.outcome.verdict == Verdict::pass)
      comparison = compare_transcripts(references, gpu_run.outcome.transcript, tolerances);
    report.kernels.clear();
    report.output.clear();
    return report;
  };

  SeedRange seeds = get_seed_range(workload, {.schedules = options.schedules});
  seeds.first_seed = options.seed.value_or(0);
  Report report = simulate_and_compare(seeds);
  if (!comparison.mismatches.empty() && report.schedule_count < kConfirmingScheduleCount)
    report =
        simulate_and_compare({.first_seed = seeds.first_seed, .count = kConfirmingScheduleCount});

  if (report.verdict != Verdict::pass) {
    report.notes.emplace_back("The simulator's run did not pass, so nothing was compared.");
    return report;
  }
  if (gpu_run.outcome.verdict != Verdict::pass) {
    Report gpu_report = make_gpu_report(gpu_run);
    gpu_report.schedule_count = report.schedule_count;
    gpu_report.notes.emplace_back("The simulator's schedules passed, and the GPU's run did not.");
    return gpu_report;
  }
  for (const Mismatch& mismatch : comparison.mismatches) {
    add_sites(mismatch, report.findings.emplace_back(make_mismatch_finding(
                            FindingKind::mismatch, mismatch, "simulator", "GPU")));
    report.verdict = Verdict::fail;
  }
  for (const std::string& subject : comparison.masked_subjects) {
    report.notes.push_back(
        std::format("Not compared, because the simulator's own schedules disagree: {}.", subject));
  }
  report.notes.push_back(std::format("Compared with {}, driver {}.", gpu_run.gpu, gpu_run.driver));
  return report;
}

}  // namespace ring
