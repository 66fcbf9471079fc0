// `ringsim emit-cuda`: a scenario's kernels as one .cu file for nvcc.
#pragma once

#include <filesystem>
#include <string>

#include "host/scenario/run/plan.hpp"

namespace ring {

/// If `source_file` is not empty, only its kernels are exported. Throws Error if there are none.
std::string export_cuda(const Plan& plan, const std::filesystem::path& source_file = {});

}  // namespace ring
