// A scenario as a Workload.
#pragma once

#include <cstdint>

#include "host/explore/explorer.hpp"
#include "host/scenario/run/plan.hpp"

namespace ring {

struct ScenarioOptions {
  /// If false, steps still wait for their replies and for quiescence, but report no `expectation`.
  bool checks_expectations = true;
  std::uint64_t shown_reply_count = 0;  // the limit on KernelSummary::shown_replies
};

/// A run executes the steps on a new device, and then drains and terminates the kernels. It
/// continues after races, and omits the findings that the scenario suppresses.
class ScenarioWorkload final : public Workload {
 public:
  /// `plan` must outlive the workload.
  explicit ScenarioWorkload(const Plan& plan, const ScenarioOptions& options = {})
      : plan_(plan), options_(options) {}

  const Plan& get_plan() const { return plan_; }

  std::string get_name() const override;
  ScheduleBudget get_budget() const override { return {plan_.scenario.schedules}; }
  RunOutcome run(const RunOptions& options) const override;

 private:
  const Plan& plan_;
  ScenarioOptions options_;
};

/// explore(), with a warning for each unused suppression.
Exploration explore_scenario(const ScenarioWorkload& workload, const ExplorationOptions& options);

}  // namespace ring
