// The API for handlers. It compiles with nvcc, for the simulator, and in a host program that
// includes a handler's header for its types.
#pragma once

#include <ringsim/ring/context.hpp>
