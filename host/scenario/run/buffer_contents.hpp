// The initial contents of a scenario's buffer.
#pragma once

#include <cstdint>

#include "host/scenario/run/plan.hpp"

namespace ring {

/// Throws Error if the buffer needs more than `available_bytes`.
Plan::Buffer make_buffer_plan(const Scenario& scenario, const BufferSpec& spec,
                              const TypeRef& element, std::uint64_t available_bytes);

}  // namespace ring
