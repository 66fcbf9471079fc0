// Block and grid barriers.
#pragma once

#include "sim/execution/engine.hpp"
#include "sim/execution/warps.hpp"

namespace ring::sim {

/// The slow path of an arrival: the first at a barrier, or one that may diverge from the others.
void validate_barrier_arrival(Engine& engine, abi::BarrierLocation location, Barrier::Kind kind);
/// Lanes of one warp must reach a barrier through the same calls in the source.
void validate_call_path(Engine& engine, CodeSite site);
/// Call when every live thread of the running block has arrived.
void complete_barrier(Engine& engine);
bool is_same_location(abi::BarrierLocation a, abi::BarrierLocation b);

/// The running thread arrives. Returns the fiber to switch to.
[[gnu::always_inline]] inline Fiber* arrive_at_barrier(Engine& engine,
                                                       abi::BarrierLocation location,
                                                       Barrier::Kind kind) {
  Block& block = engine.device.get_block();
  Barrier& barrier = block.barrier;
  const bool matches = barrier.location.file == location.file &&
                       barrier.location.line == location.line &&
                       barrier.location.ordinal == location.ordinal && barrier.kind == kind;
  if (!matches || engine.device.get_thread().collectives_forbidden) [[unlikely]]
    validate_barrier_arrival(engine, location, kind);
  const CodeSite site =
      engine.device.options.checks ? block.get_collective_site(engine.device.running_index) : 0;
  if (engine.device.get_warp().barrier_site != site) validate_call_path(engine, site);
  suspend_lane(engine);
  if (--barrier.pending_count == 0) [[unlikely]]
    complete_barrier(engine);
  Fiber* next = engine.dispatcher.select_next_fiber();
  if (kind != Barrier::Kind::grid && engine.device.running_block == &block && barrier.location.file)
    engine.dispatcher.begin_handoff_chain(
        {HandoffChain::get_barrier_target(location.file,
                                          abi::position(location.line, location.ordinal), kind),
         nullptr, site});
  return next;
}

}  // namespace ring::sim
