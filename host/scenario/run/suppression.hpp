// The findings that a scenario declares as intended.
#pragma once

#include <vector>

#include "host/explore/explorer.hpp"
#include "host/scenario/scenario.hpp"

namespace ring {

SuppressionSet match_suppressions(const Scenario& scenario, const Finding& finding);
/// Returns the suppressions that removed a finding.
SuppressionSet remove_suppressed(const Scenario& scenario, std::vector<Finding>& findings);
/// Adds notes to the report, if it passed.
void warn_of_unused_suppressions(const Scenario& scenario, Exploration& exploration);

}  // namespace ring
