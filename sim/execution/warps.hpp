// Warp collectives (shuffles, votes, matches, reductions and __syncwarp), and __activemask().
#pragma once

#include "sim/execution/engine.hpp"

namespace ring::sim {

/// The running lane arrives. Both return the fiber to switch to. The lane's result is left in its
/// own fiber.
Fiber* arrive_at_collective(Engine& engine, abi::WarpOp op, std::uint32_t mask, Word value,
                            int argument, int width, CodeSite site);
Fiber* arrive_at_active_mask(Engine& engine, abi::BarrierLocation location);

/// Wakes the lanes at each __activemask() call, with their group as the result. They wait only
/// while more lanes may arrive.
void resolve_convergence_groups(Engine& engine, Block& block, unsigned warp);
/// Completes what waited only for lanes of the running block's `warp` that have now exited.
void complete_collectives_after_exit(Engine& engine, unsigned warp);

inline bool is_shuffle(abi::WarpOp op) {
  return op >= abi::WarpOp::shuffle && op <= abi::WarpOp::shuffle_xor;
}
inline bool is_shuffle_width(unsigned width) {
  return width - 1 < kWarpSize && (width & (width - 1)) == 0;
}

/// The lane that PTX's shfl.sync reads.
inline unsigned get_source_lane(abi::WarpOp op, unsigned lane, unsigned argument, unsigned width) {
  const unsigned offset = argument % kWarpSize;
  const unsigned first = lane & ~(width - 1);
  if (op == abi::WarpOp::shuffle_down) return lane + offset < first + width ? lane + offset : lane;
  if (op == abi::WarpOp::shuffle_xor) return (lane ^ offset) < first + width ? lane ^ offset : lane;
  if (op == abi::WarpOp::shuffle_up) return lane >= first + offset ? lane - offset : lane;
  return first | (offset & (width - 1));
}

[[gnu::always_inline]] inline void store_operands(Warp& warp, unsigned lane, abi::WarpOp op,
                                                  Word value, int argument, int width,
                                                  CodeSite site) {
  warp.state.set_lane_value(lane, value);
  warp.operands[lane].site = site;
  if (is_shuffle(op)) {
    warp.operands[lane].source = get_source_lane(op, lane, argument, width);
  } else {
    warp.state.set_lane_predicate(lane, value != 0);
  }
}

/// Suspends the running thread, and resolves __activemask() calls if it was its warp's last ready
/// lane.
inline void suspend_lane(Engine& engine) {
  engine.dispatcher.suspend_running_thread();
  Block& block = engine.device.get_block();
  const unsigned warp = engine.device.running_index / kWarpSize;
  if (block.lanes[warp] == 0 && !block.warp_records[warp].convergence_groups.empty()) [[unlikely]]
    resolve_convergence_groups(engine, block, warp);
}

}  // namespace ring::sim
