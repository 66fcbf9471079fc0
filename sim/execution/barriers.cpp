#include "sim/execution/barriers.hpp"

#include <cstring>

#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/termination.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

void release_block(Engine& engine, Block& block) {
  if (engine.device.is_observed()) [[unlikely]]
    emit_event(engine, {.kind = Event::Kind::release, .value = block.first});
  block.barrier = {.pending_count = block.live_count};
  for (unsigned warp = 0; warp < block.warp_count; ++warp) {
    block.warp_records[warp].barrier_site = 0;
    engine.dispatcher.wake_lanes(block, warp, block.warp_records[warp].live);
  }
}

void broadcast_reduction(Block& block) {
  using enum abi::BarrierReduction;
  const Barrier& barrier = block.barrier;
  const Word result = barrier.reduction == count ? barrier.vote_count
                      : barrier.reduction == all ? barrier.vote_count == block.live_count
                                                 : barrier.vote_count != 0;
  for (unsigned index = 0; index < block.clocks.size; ++index)
    if (Fiber* fiber = block.threads[index].fiber) fiber->result = result;
}

void arrive_at_grid_barrier(Engine& engine, Block& block) {
  Grid& grid = *block.grid;
  if (!(block.warp_records[0].live & get_lane_bit(0)))
    fail_run(engine, [&] { return describe_grid_barrier_after_exit(engine.context); });
  Causality::arrive_at_grid_barrier(block.clocks);
  grid.blocks_at_barrier.push_back(&block);
  if (grid.blocks_at_barrier.size() < grid.block_count) return;
  engine.model.causality.complete_grid_barrier(*grid.clocks);
  for (Block* waiting : grid.blocks_at_barrier) {
    Causality::leave_grid_barrier(waiting->clocks);
    release_block(engine, *waiting);
  }
  grid.blocks_at_barrier.clear();
}

}  // namespace

bool is_same_location(abi::BarrierLocation a, abi::BarrierLocation b) {
  return a.line == b.line && a.ordinal == b.ordinal &&
         (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

void validate_barrier_arrival(Engine& engine, abi::BarrierLocation location, Barrier::Kind kind) {
  Block& block = engine.device.get_block();
  Barrier& barrier = block.barrier;
  if (engine.device.get_thread().collectives_forbidden)
    fail_run(engine, [&] { return describe_forbidden_barrier(engine.context, location); });
  if (kind == Barrier::Kind::grid && !block.grid->launch.shape.cooperative)
    fail_run(engine, [&] { return describe_noncooperative_barrier(engine.context, location); });
  if (!barrier.location.file) {
    barrier.location = location;
    barrier.kind = kind;
    barrier.first_arrival = engine.device.running_index;
  } else if (!is_same_location(barrier.location, location) || barrier.kind != kind) {
    fail_run(engine, [&] { return describe_divergent_barriers(engine.context, location); });
  }
}

void validate_call_path(Engine& engine, CodeSite site) {
  Warp& warp = engine.device.get_warp();
  if (warp.barrier_site == 0) {
    warp.barrier_site = site;
    warp.barrier_lane = engine.device.running_index % kWarpSize;
    return;
  }
  // The optimiser duplicates calls, so two sites may have one path in the source.
  LoadedModule& module = *engine.device.get_block().grid->module;
  if (module.equivalent_sites.contains({warp.barrier_site, site})) return;
  bool is_same_path = false;
  run_on_host_stack([&] {
    is_same_path = get_source_path(module.get_stack(warp.barrier_site)) ==
                   get_source_path(module.get_stack(site));
    if (is_same_path) module.equivalent_sites.emplace(warp.barrier_site, site);
  });
  if (!is_same_path) fail_run(engine, [&] { return describe_divergent_calls(engine.context); });
}

void complete_barrier(Engine& engine) {
  Block& block = engine.device.get_block();
  RINGSIM_ASSERT(block.barrier.location.file && block.warps == 0);
  block.log.clear();
  engine.model.causality.complete_block_barrier(block.clocks);
  if (block.barrier.kind == Barrier::Kind::grid) return arrive_at_grid_barrier(engine, block);
  if (block.barrier.kind == Barrier::Kind::voting) broadcast_reduction(block);
  release_block(engine, block);
}

}  // namespace ring::sim
