// One schedule of a workload, with the rerun that tests whether undefined values affect it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "host/explore/workload.hpp"

namespace ring {

/// A scheduler serves one run, so a repeatable schedule is a function that creates one. An empty
/// function selects the default scheduler.
using SchedulerFactory = std::function<std::shared_ptr<sim::Scheduler>(std::uint64_t seed)>;

enum class Rerun { always, after_failure };

/// The findings carry the seed. A run with undefined values or uninitialized data is repeated with
/// different ones, unless `options.simulator.scheduler` is set; a different outcome is then a
/// finding.
RunOutcome run_schedule(const Workload& workload, const RunOptions& options,
                        const SchedulerFactory& make_scheduler = {}, Rerun rerun = Rerun::always);

inline bool is_stop_requested(const SimulatorOptions& options) {
  return options.stop != nullptr && *options.stop;
}

}  // namespace ring
