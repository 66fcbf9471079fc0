// Proves that a device is hung, by running it until its whole state repeats.
#pragma once

#include <cstdint>

namespace ring::sim {

struct Engine;

/// Runs every ready thread one step per round, without stale reads. Returns true if each block
/// returns to an earlier state of its registers, stacks and shared memory while no thread exits,
/// reads the clock or changes global memory. The order of steps is then irrelevant. Returns false
/// after `max_rounds`. The steps that it executes are part of the run.
bool detect_state_cycle(Engine& engine, std::uint64_t max_rounds);

}  // namespace ring::sim
