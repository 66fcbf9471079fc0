// `ringsim diff`: compares a GPU's run of a scenario with the simulator's.
#pragma once

#include "host/explore/differential.hpp"
#include "host/scenario/run/plan.hpp"

namespace ring {

/// Runs `plan` on the GPU with a transcript, and without checking its expectations.
GpuRun record_on_gpu(const Plan& plan);
/// The same on one schedule of the simulator, as diff_scenario() runs it.
RunOutcome record_in_simulator(const Plan& plan, std::uint64_t seed = 0);

/// Each kernel's replies, each state and each buffer gets the largest tolerance of its steps.
TranscriptTolerances get_tolerances(const Plan& plan, double min_tolerance = 0);

Report diff_scenario(const Plan& plan, const GpuRun& gpu_run,
                     const TranscriptTolerances& tolerances,
                     const ExplorationOptions& options = {});

}  // namespace ring
