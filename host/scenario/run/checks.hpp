// The `check` steps. The kernels are idle when these are called.
#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "host/scenario/run/plan.hpp"

namespace ring {

struct ExpectationFailure {
  std::string subject;
  std::vector<std::string> notes;
};

using CheckResult = std::expected<void, ExpectationFailure>;

/// The bytes of `value`, with each bound pointer set to its buffer's address.
Bytes bind_buffers(const Encoded& value, std::span<const AnyBuffer> buffers);

CheckResult check_buffer(const Plan& plan, const Plan::BufferCheck& check,
                         std::span<const AnyBuffer> buffers);
CheckResult check_kernel(const Plan::KernelCheck& check, const AnyKernel& kernel,
                         std::span<const AnyBuffer> buffers);

}  // namespace ring
