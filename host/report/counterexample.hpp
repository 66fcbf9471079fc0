// Condenses a failing schedule into a few numbered steps with source lines.
#pragma once

#include <ringsim/host/schedule.hpp>

#include "host/report/replay.hpp"
#include "host/report/report.hpp"

namespace ring {

/// `replay` runs `schedule`, which produces `finding`. The finding is the last step.
Counterexample build_counterexample(const sim::Schedule& schedule, const Finding& finding,
                                    const ReplayFunction& replay);

}  // namespace ring
