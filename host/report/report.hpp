// The result of exploring one workload. The formats of format.hpp render it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/finding.hpp>

#include "host/ring/kernel_summary.hpp"

namespace ring {

/// Ordered from best to worst.
enum class Verdict { pass, inconclusive, fail };

/// Why a run without findings explored fewer schedules than the default.
enum class EarlyStop { none, work_budget, schedule_independent, timeout };

/// The steps of a failing schedule that are relevant to its finding.
struct Counterexample {
  struct Step {
    std::string text;
    SourceLine where;
    std::uint64_t omitted_count = 0;  // relevant accesses since the previous step
  };

  bool is_shrunk = false;
  std::uint64_t preemption_count = 0;
  std::uint64_t stale_read_count = 0;
  std::uint64_t other_choice_count = 0;
  std::vector<Step> steps;
};

struct Report {
  struct Stats {
    std::uint64_t steps = 0;
    std::uint64_t work = 0;
    std::uint64_t messages = 0;
    double prepare_seconds = 0;
    double run_seconds = 0;
    double shrink_seconds = 0;
    std::uint64_t shrink_schedule_count = 0;
  };

  std::string name;                   // of the workload, as the user typed it
  std::vector<std::string> settings;  // NAME=VALUE for each matrix parameter
  Verdict verdict = Verdict::pass;
  std::uint64_t schedule_count = 0;
  EarlyStop early_stop = EarlyStop::none;
  std::vector<Finding> findings;
  std::string replay_command;   // without --seed
  std::string replay_operands;  // follow the options, each after a space
  // These four describe the failing schedule, or else the first.
  std::vector<KernelSummary> kernels;
  std::string output;
  std::optional<std::uint64_t> seed;
  std::uint64_t seed_work = 0;
  std::optional<Counterexample> counterexample;  // of the first finding
  std::vector<std::string> notes;                // lines that precede the verdict
  Stats stats;
  /// Why the workload could not run. If it is set, only `name` and `settings` are also valid.
  std::optional<Error> error;
};

/// "pass", "fail" or "inconclusive".
std::string_view get_verdict_name(Verdict verdict);
/// A workload that could not run counts as failed.
Verdict get_worst_verdict(std::span<const Report> reports);
/// "s.yaml", or with settings "s.yaml [BLOCK=32 SLOTS=1]".
std::string format_display_name(const Report& report);
/// The headline of `finding`, or else the file of the workload.
SourceLine get_primary_location(const Report& report, const Finding& finding);
/// `site.stack`, or one unnamed frame for a site outside device code.
std::vector<StackFrame> get_call_stack(const Site& site);
/// The command that reproduces `finding`; empty if there is none.
std::string format_replay_command(const Report& report, const Finding& finding);

}  // namespace ring
