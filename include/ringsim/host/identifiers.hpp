// How the simulator identifies threads, times and instructions.
#pragma once

#include <cstdint>

namespace ring::sim {

/// Unique within a run. A block's ids are consecutive, and start at a multiple of 32.
using ThreadId = std::uint32_t;
inline constexpr ThreadId kHost = 0;
inline constexpr unsigned kWarpSize = 32;

/// The device has one logical clock, which advances at barriers and releases. 0 is no time.
using LogicalTime = std::uint32_t;

/// The low bits of a return address. With the module that the thread runs, it gives a source line.
using CodeSite = std::uint32_t;

}  // namespace ring::sim
