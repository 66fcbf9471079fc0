// Records the failing schedule, shrinks it, and builds its counterexample.
#pragma once

#include <optional>

#include "host/explore/explorer.hpp"
#include "sim/scheduling/schedule.hpp"

namespace ring {

/// Adds a counterexample or a note to `report`, whose verdict is `fail`, and returns the schedule
/// of the counterexample. If `options.save_schedule` is set, returns a schedule or throws Error.
std::optional<sim::Schedule> shrink_failing_schedule(const Workload& workload,
                                                     const ExplorationOptions& options,
                                                     const SchedulerFactory& make_scheduler,
                                                     Report& report);

}  // namespace ring
