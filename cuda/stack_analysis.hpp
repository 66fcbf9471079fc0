// Decides whether a program needs more stack than nvcc reports for its kernels.
#pragma once

#include "host/frontend/program.hpp"

namespace ring::hardware {

/// Whether its device code has recursion or indirect calls. It reads the simulator's build, so it
/// needs no toolkit, and it describes the code that the simulator ran.
bool has_unbounded_stack(const Program& program);

}  // namespace ring::hardware
