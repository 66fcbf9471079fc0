// The findings that a GPU can produce: a failed assertion, a fault and a timeout.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include <ringsim/cuda/failed_assert.hpp>
#include <ringsim/host/finding.hpp>

#include "cuda/driver.hpp"

namespace ring::hardware {

using Seconds = std::chrono::duration<double>;

/// The longest wait for any progress of the GPU: $RINGSIM_GPU_TIMEOUT seconds, or 10.
Seconds get_gpu_timeout();

// `kernels` names those that were running.

Finding create_assertion_finding(const FailedAssert& record);
/// Empty if `result` is an API error and not a kernel's fault.
std::optional<Finding> create_fault_finding(Result result, std::string_view kernels);
Finding create_hang_finding(std::string_view description, std::string_view kernels,
                            Seconds timeout);

}  // namespace ring::hardware
