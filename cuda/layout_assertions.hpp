// Generates the code that asserts that nvcc's type layouts equal the simulator's.
#pragma once

#include <string>

#include "host/frontend/program.hpp"

namespace ring::hardware {

/// Static assertions of the size, the alignment and the field offsets of every type that the host
/// shares with `program`: requests, replies, states, buffer elements and kernel arguments. The text
/// follows the unit's own. `unit_index` distinguishes the units of one file.
std::string format_layout_assertions(const Program& program, std::size_t unit_index = 0);

}  // namespace ring::hardware
