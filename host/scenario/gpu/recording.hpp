// The transcript of a scenario's GPU run as text, for comparison on a machine without a GPU.
//
// Each line is one YAML flow map: a header, and then every kernel's replies and state and every
// buffer, in the scenario's order.
#pragma once

#include <filesystem>
#include <string>

#include "host/explore/gpu_run.hpp"
#include "host/scenario/run/plan.hpp"

namespace ring {

/// `run` passed, and has a transcript.
std::string format_recording(const Plan& plan, const GpuRun& run);

/// Throws Error, at a line of `file`, if it is corrupt, or was made from another source or
/// scenario.
GpuRun read_recording(const Plan& plan, const std::filesystem::path& file);

}  // namespace ring
