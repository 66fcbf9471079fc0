// Compares a GPU's run of a workload with the simulator's schedules of it.
#pragma once

#include <functional>

#include "host/explore/compare.hpp"
#include "host/explore/explorer.hpp"
#include "host/explore/gpu_run.hpp"

namespace ring {

/// `gpu_run` has a transcript. `options.seed` is the first seed, and does not limit their number.
/// If either side has findings, they are the report; the simulator's take precedence, because they
/// have source locations. `add_sites` adds the workload's source locations to a mismatch.
Report compare_with_gpu(const Workload& workload, const GpuRun& gpu_run,
                        const TranscriptTolerances& tolerances, const ExplorationOptions& options,
                        const std::function<void(const Mismatch&, Finding&)>& add_sites);

}  // namespace ring
