// How counterexamples and timelines rerun a schedule, whatever the workload.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <ringsim/host/observer.hpp>

namespace ring {

struct ReplayResult {
  std::vector<Finding> findings;
  std::uint64_t step_count = 0;
};

/// Runs the same schedule at every call, with `observer` attached.
using ReplayFunction = std::function<ReplayResult(std::shared_ptr<sim::Observer> observer)>;

}  // namespace ring
