#include "sim/execution/named_barriers.hpp"

#include "sim/diagnostics/ptx_findings.hpp"
#include "sim/execution/termination.hpp"
#include "sim/execution/warps.hpp"

namespace ring::sim {
namespace {

/// With `is_exiting`, the running thread does not count.
std::uint32_t get_live_lanes(const DeviceState& device, unsigned warp, bool is_exiting) {
  const bool is_excluded = is_exiting && warp == device.running_index / kWarpSize;
  return device.get_block().warp_records[warp].live &
         ~(is_excluded ? get_lane_bit(device.running_index) : 0);
}

void resume_lanes(Engine& engine, unsigned warp, std::uint32_t lanes, const VectorClock& clock,
                  Word result) {
  Block& block = engine.device.get_block();
  for_each_bit(lanes, [&](unsigned lane) {
    PtxThreadState& thread = block.ptx->threads[warp * kWarpSize + lane];
    thread.barrier = PtxThreadState::kNotWaiting;
    thread.barrier_result = result;
    Causality::acquire_clock(block.get_actor(warp * kWarpSize + lane), clock);
  });
  engine.dispatcher.wake_lanes(block, warp, lanes);
}

void complete_named_barrier(Engine& engine, NamedBarrier& barrier, bool is_whole_block) {
  VectorClock clock = is_whole_block ? engine.device.get_block().ptx->exit_clock : VectorClock{};
  Word counts = 0;
  for_each_bit(barrier.arrived_warps, [&](unsigned warp) {
    const NamedBarrier::WarpArrival& arrival = barrier.warps[warp];
    clock.join(arrival.clock);
    counts += std::popcount(arrival.true_lanes) +
              (static_cast<Word>(std::popcount(arrival.lanes & ~arrival.true_lanes)) << 32);
  });
  for_each_bit(std::exchange(barrier.arrived_warps, 0), [&](unsigned warp) {
    resume_lanes(engine, warp, std::exchange(barrier.warps[warp], {}).waiting_lanes, clock, counts);
  });
  ++barrier.phase;
}

/// Lets the running thread's warp arrive if all its lanes are there, and then the barrier complete.
void advance_named_barrier(Engine& engine, unsigned id, NamedBarrier& barrier, bool is_exiting) {
  const DeviceState& device = engine.device;
  const unsigned warp = device.running_index / kWarpSize;
  const NamedBarrier::WarpArrival& arrival = barrier.warps[warp];
  const auto get_thread_count = [&] {
    return barrier.warps[std::countr_zero(barrier.arrived_warps)].thread_count;
  };
  if (arrival.lanes != 0 && (barrier.arrived_warps >> warp & 1) == 0 &&
      (get_live_lanes(device, warp, is_exiting) & ~arrival.lanes) == 0) {
    const Block& block = device.get_block();
    const unsigned index = warp * kWarpSize + std::countr_zero(arrival.lanes);
    if (barrier.arrived_warps == 0) {
      barrier.first_arrival = {block.first + index, engine.model.causality.get_time()};
      barrier.first_site = block.threads[index].site;
    } else if (get_thread_count() != arrival.thread_count) {
      fail_run(engine, [&] {
        return describe_thread_count_mismatch(engine.context, id, get_thread_count(), index);
      });
    }
    barrier.arrived_warps |= 1U << warp;
    resume_lanes(engine, warp, arrival.lanes & ~arrival.waiting_lanes, {}, 0);
  }
  if (barrier.arrived_warps == 0) return;

  const bool is_whole_block = get_thread_count() == abi::kWholeBlock;
  bool is_complete =
      is_whole_block || kWarpSize * std::popcount(barrier.arrived_warps) == get_thread_count();
  for (unsigned other = 0; is_whole_block && other < device.get_block().warp_count; ++other)
    is_complete &=
        (barrier.arrived_warps >> other & 1) != 0 || get_live_lanes(device, other, is_exiting) == 0;
  if (is_complete) complete_named_barrier(engine, barrier, is_whole_block);
}

}  // namespace

PtxBlockState& get_ptx_state(Block& block) {
  if (!block.ptx) {
    block.ptx = std::make_unique<PtxBlockState>();
    block.ptx->threads.resize(block.clocks.size);
  }
  return *block.ptx;
}

PtxThreadState& get_ptx_thread_state(Engine& engine) {
  return get_ptx_state(engine.device.get_block()).threads[engine.device.running_index];
}

VectorClock release_thread_clock(Engine& engine) {
  DeviceState& device = engine.device;
  device.get_thread().needs_reset = true;
  engine.race_checker.flush_for(device.get_block().log, device.get_actor());
  return engine.model.causality.take_snapshot(device.get_actor());
}

void begin_barrier_arrival(Engine& engine, CodeSite site) {
  Thread& thread = engine.device.get_thread();
  thread.site = site;
  thread.needs_reset = engine.device.depends_on_schedule = true;
  if (thread.collectives_forbidden)
    fail_run(engine, [&] { return describe_forbidden_named_barrier(engine.context, site); });
}

Word arrive_at_named_barrier(Engine& engine, unsigned id, unsigned thread_count,
                             abi::NamedBarrierOperation operation, bool predicate, CodeSite site) {
  begin_barrier_arrival(engine, site);
  if (id >= NamedBarrier::kCount ||
      (thread_count != abi::kWholeBlock && (thread_count == 0 || thread_count % kWarpSize != 0))) {
    fail_run(engine, [&] {
      return describe_invalid_named_barrier(engine.context, id, thread_count, site);
    });
  }
  // A count of all threads can meet __syncthreads().
  if (id == 0 && thread_count == kWarpSize * engine.device.get_block().warp_count)
    thread_count = abi::kWholeBlock;
  const unsigned index = engine.device.running_index;
  PtxThreadState& thread = get_ptx_thread_state(engine);
  NamedBarrier& barrier = engine.device.get_block().ptx->barriers[id];
  NamedBarrier::WarpArrival& arrival = barrier.warps[index / kWarpSize];
  const std::uint32_t lane = get_lane_bit(index);
  if (arrival.lanes & lane)
    fail_run(engine, [&] { return describe_repeated_arrival(engine.context, id, site); });
  if (arrival.lanes != 0 && arrival.thread_count != thread_count) {
    fail_run(engine, [&] {
      return describe_invalid_named_barrier(engine.context, id, thread_count, site,
                                            arrival.thread_count);
    });
  }
  arrival.lanes |= lane;
  if (operation != abi::NamedBarrierOperation::arrive) arrival.waiting_lanes |= lane;
  if (predicate) arrival.true_lanes |= lane;
  arrival.thread_count = thread_count;
  arrival.clock.join(release_thread_clock(engine));

  thread.barrier = id;
  suspend_lane(engine);
  advance_named_barrier(engine, id, barrier, false);
  engine.dispatcher.switch_to(engine.dispatcher.select_next_fiber());
  return thread.barrier_result;
}

void leave_named_barriers(Engine& engine) {
  PtxBlockState& state = get_ptx_state(engine.device.get_block());
  state.exit_clock.join(release_thread_clock(engine));
  for (auto& [id, barrier] : state.barriers) advance_named_barrier(engine, id, barrier, true);
}

}  // namespace ring::sim
