#include "host/explore/run_schedule.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "host/explore/compare.hpp"
#include "host/explore/uninitialized_data.hpp"
#include "host/ring/undefined_values.hpp"

namespace ring {
namespace {

/// The notes of an `expectation` hold the compared values, so they must be equal too.
bool contains_finding(const RunOutcome& outcome, const Finding& finding) {
  return std::ranges::any_of(outcome.findings, [&](const Finding& other) {
    return is_same_finding(finding, other) &&
           (finding.kind != FindingKind::expectation || finding.notes == other.notes);
  });
}

/// The first difference of `varied` from `original`, as a clause.
std::optional<std::string> describe_difference(const RunOutcome& original,
                                               const RunOutcome& varied) {
  const Comparison comparison = compare_transcripts({&original.transcript, 1}, varied.transcript);
  if (!comparison.mismatches.empty()) {
    const Mismatch& mismatch = comparison.mismatches.front();
    return std::format("{} is {} and not {}", mismatch.subject, mismatch.actual, mismatch.expected);
  }
  for (const Finding& finding : original.findings) {
    if (!contains_finding(varied, finding))
      return std::format("the {} {} changes or disappears", name_of(finding.kind), finding.subject);
  }
  for (const Finding& finding : varied.findings) {
    if (!contains_finding(original, finding))
      return std::format("the {} {} appears", name_of(finding.kind), finding.subject);
  }
  return std::nullopt;
}

class ScheduleRunner {
 public:
  ScheduleRunner(const Workload& workload, const RunOptions& options,
                 const SchedulerFactory& make_scheduler)
      : workload_(workload),
        options_(options),
        make_scheduler_(make_scheduler),
        outcome_(run_with(options)) {}

  RunOutcome run(Rerun rerun) && {
    if ((rerun == Rerun::always || outcome_.verdict != Verdict::pass) &&
        !options_.simulator.scheduler) {
      if (!outcome_.undefined_shuffles.empty()) check_undefined_shuffles();
      for (const std::uint8_t fill_byte : get_fill_bytes(outcome_.uninitialized_sources))
        if (is_stopped() || has_exact_cause() || check_uninitialized_data(fill_byte)) break;
    }
    for (Finding& finding : outcome_.findings) finding.seed = options_.simulator.seed;
    return std::move(outcome_);
  }

 private:
  bool is_stopped() const { return is_stop_requested(options_.simulator); }

  /// A race or a reported read also explains why uninitialized bytes reach the result.
  bool has_exact_cause() const {
    return std::ranges::any_of(outcome_.findings, [](const Finding& finding) {
      return finding.kind == FindingKind::data_race ||
             finding.kind == FindingKind::uninitialized_read ||
             finding.kind == FindingKind::warp_misuse;
    });
  }

  RunOutcome run_with(RunOptions options) const {
    if (make_scheduler_) options.simulator.scheduler = make_scheduler_(options.simulator.seed);
    return workload_.run(options);
  }

  RunOptions make_rerun_options(std::uint64_t seed_offset = 0) const {
    RunOptions options{.simulator = options_.simulator, .records_transcript = true};
    options.simulator.seed += seed_offset;
    options.simulator.observer = nullptr;
    options.simulator.trap_on_finding = false;
    return options;
  }

  /// The first run, with a transcript.
  const RunOutcome& get_reference() {
    if (!reference_)
      reference_ = options_.records_transcript ? outcome_ : run_with(make_rerun_options());
    return *reference_;
  }

  /// Puts `cause` in place of the findings that `varied` lacks.
  void replace_findings(const RunOutcome& varied, Finding cause) {
    std::erase_if(outcome_.findings,
                  [&](const Finding& finding) { return !contains_finding(varied, finding); });
    outcome_.findings.insert(outcome_.findings.begin(), std::move(cause));
    outcome_.verdict = Verdict::fail;
  }

  void check_undefined_shuffles() {
    if (is_stopped()) return;
    RunOptions options = make_rerun_options();
    options.simulator.vary_undefined_values = true;
    const RunOutcome varied = run_with(options);
    const std::optional<std::string> difference = describe_difference(get_reference(), varied);
    if (difference && !is_stopped())
      replace_findings(varied,
                       make_undefined_value_finding(outcome_.undefined_shuffles, *difference));
  }

  RunOutcome run_with_fill(std::uint8_t fill_byte, const RunOutcome& reference,
                           std::uint64_t seed_offset = 0) const {
    RunOptions options = make_rerun_options(seed_offset);
    options.simulator.uninitialized_byte = fill_byte;
    RunOutcome varied = run_with(options);
    mask_copied_bytes(reference.transcript, varied.transcript, fill_byte);
    return varied;
  }

  /// Returns true if it adds a finding.
  bool check_uninitialized_data(std::uint8_t fill_byte) {
    constexpr std::uint64_t kConfirmationCount = 2;
    const RunOutcome varied = run_with_fill(fill_byte, get_reference());
    const std::optional<std::string> difference = describe_difference(get_reference(), varied);
    if (!difference) return false;
    // Spin loops are detected from stack contents, so the fill can change the schedule. A
    // difference that other seeds repeat exactly does not come from that.
    const bool is_same_schedule =
        varied.statistics.step_count == get_reference().statistics.step_count;
    for (std::uint64_t offset = 1; !is_same_schedule && offset <= kConfirmationCount; ++offset) {
      const RunOutcome reference = run_with(make_rerun_options(offset));
      if (describe_difference(reference, run_with_fill(fill_byte, reference, offset)) != difference)
        return false;
    }
    if (is_stopped()) return false;
    replace_findings(varied,
                     make_uninitialized_data_finding(outcome_.uninitialized_sources, *difference));
    return true;
  }

  const Workload& workload_;
  const RunOptions& options_;
  const SchedulerFactory& make_scheduler_;
  RunOutcome outcome_;
  std::optional<RunOutcome> reference_;
};

}  // namespace

RunOutcome run_schedule(const Workload& workload, const RunOptions& options,
                        const SchedulerFactory& make_scheduler, Rerun rerun) {
  return ScheduleRunner(workload, options, make_scheduler).run(rerun);
}

}  // namespace ring
