#include "host/scenario/fuzz/case_shrinking.hpp"

#include <algorithm>
#include <utility>

#include "host/explore/seeds.hpp"
#include "host/scenario/run/scenario_workload.hpp"
#include "host/testing/shrink.hpp"

namespace ring {
namespace {

constexpr std::uint64_t kMaxShrinkWork = 4 * ScheduleBudget().max_work;
constexpr std::uint64_t kMaxAlternativeSeedCount = 64;

class CaseShrinker {
 public:
  CaseShrinker(const FuzzTarget& target, FailingCase failed, const Finding& finding,
               const ExplorationOptions& options, Report::Stats& stats)
      : target_(target),
        best_(std::move(failed)),
        finding_(finding),
        options_(options),
        stats_(stats) {}

  FailingCase run() && {
    // Fewer messages can make the default queues sufficient, and vice versa.
    for (bool first = true; (restore_defaults() || first) && has_budget(); first = false) {
      // A smaller case gets a different schedule from the same seed, so a schedule-dependent
      // finding is searched on many seeds. The dependence may appear only once the case is small.
      shrink_messages();
      if (alternative_seed_count_ == 0 && depends_on_schedule()) {
        alternative_seed_count_ = kMaxAlternativeSeedCount;
        shrink_messages();
      }
    }
    return std::move(best_);
  }

 private:
  bool has_budget() const { return work_ < kMaxShrinkWork && !should_stop(options_); }

  bool fails_on(const Plan& plan, std::uint64_t seed) {
    if (!has_budget()) return false;
    if (options_.on_progress)
      options_.on_progress("shrinking trials", stats_.shrink_schedule_count, 0);
    ++stats_.shrink_schedule_count;
    RunOptions run_options{.simulator = options_.simulator};
    run_options.simulator.seed = seed;
    // These kinds may be detected only by the rerun with different undefined values.
    const bool needs_rerun = finding_.kind == FindingKind::warp_misuse ||
                             finding_.kind == FindingKind::uninitialized_read;
    const RunOutcome outcome = run_schedule(ScenarioWorkload(plan), run_options, {},
                                            needs_rerun ? Rerun::always : Rerun::after_failure);
    work_ += outcome.statistics.work;
    return outcome.verdict == Verdict::fail &&
           std::ranges::any_of(outcome.findings, std::bind_front(is_same_finding, finding_));
  }

  bool depends_on_schedule() {
    const Plan plan = make_case_plan(target_, best_.fuzz_case);
    for (std::uint64_t seed = 0; seed < 16; ++seed) {
      if (!fails_on(plan, seed)) return true;
    }
    return false;
  }

  bool accept_if_failing(FuzzCase fuzz_case) {
    const Plan plan = make_case_plan(target_, fuzz_case);
    std::uint64_t seed = best_.seed;
    for (std::uint64_t next = 0; !fails_on(plan, seed); seed = next++) {
      if (next == alternative_seed_count_) return false;
    }
    best_.fuzz_case = std::move(fuzz_case);
    best_.seed = seed;
    return true;
  }

  void shrink_messages() {
    generate::shrink_sequence(target_.get_input_space(), best_.fuzz_case.messages,
                              [&](const generate::Sequence& messages) {
                                return has_budget() &&
                                       accept_if_failing({messages, best_.fuzz_case.capacities,
                                                          best_.fuzz_case.send_pattern});
                              });
  }

  /// Restores the scenario's timing and capacities wherever the finding persists.
  bool restore_defaults() {
    bool changed = false;
    if (best_.fuzz_case.send_pattern != SendPattern::stream) {
      changed = accept_if_failing(
          {best_.fuzz_case.messages, best_.fuzz_case.capacities, SendPattern::stream});
    }
    for (std::size_t i = 0; i < best_.fuzz_case.capacities.size(); ++i) {
      FuzzCase fuzz_case = best_.fuzz_case;
      const unsigned capacity = target_.get_base_plan().scenario.kernels[i].config.queue_capacity;
      if (std::exchange(fuzz_case.capacities[i], capacity) == capacity) continue;
      changed |= accept_if_failing(std::move(fuzz_case));
    }
    return changed;
  }

  const FuzzTarget& target_;
  FailingCase best_;
  const Finding& finding_;
  const ExplorationOptions& options_;
  Report::Stats& stats_;
  std::uint64_t alternative_seed_count_ = 0;  // tried after the one that last failed
  std::uint64_t work_ = 0;
};

}  // namespace

FailingCase shrink_case(const FuzzTarget& target, FailingCase failed, const Finding& finding,
                        const ExplorationOptions& options, Report::Stats& stats) {
  return CaseShrinker(target, std::move(failed), finding, options, stats).run();
}

}  // namespace ring
