// The host API: compiles handlers, runs them on the simulator or a GPU, and exchanges messages.
#pragma once

#include <ringsim/host/device.hpp>
#include <ringsim/host/explore.hpp>
#include <ringsim/host/warp_state.hpp>
