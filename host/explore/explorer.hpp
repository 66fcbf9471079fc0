// Runs a workload over many schedules. The report is the same for any number of jobs.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include <ringsim/host/explore.hpp>

#include "host/explore/run_schedule.hpp"
#include "host/report/replay.hpp"

namespace ring {

struct Exploration {
  Report report;
  SuppressionSet used_suppressions;
  /// Runs the schedule of `report.seed` again. It refers to the workload.
  ReplayFunction replay;
  bool has_saved_schedule = false;
};

/// Searches as `options` specifies, and then shrinks and saves the first schedule that fails.
/// Throws Error for contradictory options.
Exploration explore(const Workload& workload, const ExplorationOptions& options);

}  // namespace ring
