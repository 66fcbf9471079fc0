// Named barriers (bar.sync, bar.arrive, bar.red), and what they share with cluster barriers.
#pragma once

#include <ringsim/ptx/abi.hpp>

#include "sim/execution/engine.hpp"

namespace ring::sim {

PtxBlockState& get_ptx_state(Block& block);
PtxThreadState& get_ptx_thread_state(Engine& engine);

/// A clock for all that the running thread has done, for other threads to acquire.
VectorClock release_thread_clock(Engine& engine);
/// Ends the run if the running thread may not wait for others.
void begin_barrier_arrival(Engine& engine, CodeSite site);

/// Returns the value of ringsim_named_barrier.
Word arrive_at_named_barrier(Engine& engine, unsigned id, unsigned thread_count,
                             abi::NamedBarrierOperation operation, bool predicate, CodeSite site);
/// Completes what waits only for the running thread, which is about to exit.
void leave_named_barriers(Engine& engine);

}  // namespace ring::sim
