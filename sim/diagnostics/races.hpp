// Describes a data race, and determines which barrier, fence or scope is missing.
#pragma once

#include <ringsim/host/finding.hpp>

#include "sim/checkers/race_checker.hpp"

namespace ring::sim {

struct DiagnosticContext;

/// The running thread must have made race.later.
Finding describe_race(const DiagnosticContext& context, const Race& race);

}  // namespace ring::sim
