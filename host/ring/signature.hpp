// Reads a handler's request, response and state types from debug information.
#pragma once

#include <cstddef>

#include <ringsim/host/source.hpp>

#include "host/frontend/reflection.hpp"

namespace ring {

/// Sets the location, types and inbox size of `handler` from the function with index `function`.
/// Throws Error at the user's line if the signature is invalid or a message does not fit its slot.
void read_signature(const Reflection& reflection, std::size_t function, AnyHandler& handler);

}  // namespace ring
