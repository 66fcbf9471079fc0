// Reads results back from a device after a run.
#pragma once

#include <span>

#include "host/explore/workload.hpp"
#include "host/scenario/run/plan.hpp"

namespace ring {

/// Fills in everything except the replies. After a device failure, only host-side values are set.
KernelSummary summarize_kernel(const AnyKernel& kernel);

/// Stores the final states and buffers. Addresses differ between devices, so a pointer becomes
/// (buffer index + 1) * 2^48 + offset.
void read_final_memory(const Plan& plan, std::span<const AnyKernel> kernels,
                       std::span<const AnyBuffer> buffers, Transcript& transcript);

}  // namespace ring
