#include "sim/execution/warps.hpp"

#include <algorithm>
#include <functional>

#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/barriers.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

using abi::WarpOp;

std::uint32_t find_matching_lanes(const WarpState& state, unsigned lane) {
  std::uint32_t matching = 0;
  for_each_bit(state.active_mask(), [&](unsigned other) {
    if (state.shuffle<Word>(lane, other) == state.lane_value<Word>(lane)) matching |= 1U << other;
  });
  return matching;
}

/// For the operations whose result is the same in every lane.
Word compute_uniform_result(const WarpState& state, WarpOp op) {
  const unsigned lane = std::countr_zero(state.active_mask());
  const auto min = [](auto a, auto b) { return std::min(a, b); };
  const auto max = [](auto a, auto b) { return std::max(a, b); };
  switch (op) {
    case WarpOp::ballot: return state.ballot(lane);
    case WarpOp::all: return state.vote_all(lane);
    case WarpOp::any: return state.vote_any(lane);
    case WarpOp::uniform: return state.vote_all(lane) || !state.vote_any(lane);
    case WarpOp::match_all:
      return find_matching_lanes(state, lane) == state.active_mask() ? state.active_mask() : 0;
    case WarpOp::reduce_add: return state.reduce<std::uint32_t>(0, std::plus{});
    case WarpOp::reduce_min_signed:
      return static_cast<std::uint32_t>(state.reduce<std::int32_t>(0, min));
    case WarpOp::reduce_max_signed:
      return static_cast<std::uint32_t>(state.reduce<std::int32_t>(0, max));
    case WarpOp::reduce_min_unsigned: return state.reduce<std::uint32_t>(0, min);
    case WarpOp::reduce_max_unsigned: return state.reduce<std::uint32_t>(0, max);
    case WarpOp::reduce_and: return state.reduce<std::uint32_t>(0, std::bit_and{});
    case WarpOp::reduce_or: return state.reduce<std::uint32_t>(0, std::bit_or{});
    case WarpOp::reduce_xor: return state.reduce<std::uint32_t>(0, std::bit_xor{});
    default: return 0;
  }
}

/// Correct code reads undefined shuffle results and discards them. Whether one is used is decided
/// by rerunning the schedule with `vary_undefined_values`. That gives zero, which tends to produce
/// the intended result where two random values would both fail, or else the bitwise complement.
[[gnu::noinline]] Word draw_undefined_value(Engine& engine, ThreadId thread, CodeSite site) {
  engine.findings.record_undefined_shuffle(thread, site);
  // As a float or a double it lies in [64, 128), so that converting it to an integer is defined.
  const Word value =
      (engine.undefined_value_rng.next() & 0x000fffff'007fffff) | 0x40500000'42800000;
  const SimulatorOptions& options = engine.device.options;
  const bool is_varied =
      options.vary_undefined_values || (options.on_undefined_value && options.on_undefined_value());
  if (!is_varied) return value;
  return options.seed % 2 == 0 ? 0 : ~value;
}

void synchronize_lanes(Engine& engine, unsigned warp, std::uint32_t lanes) {
  Block& block = engine.device.get_block();
  std::array<Actor, kWarpSize> actors;
  std::size_t count = 0;
  for_each_bit(lanes, [&](unsigned lane) {
    actors[count++] = block.get_actor(warp * kWarpSize + lane);
    block.threads[warp * kWarpSize + lane].needs_reset = true;
  });
  engine.race_checker.flush(block.log);
  engine.model.causality.complete_warp_barrier({actors.data(), count},
                                               lanes == block.warp_records[warp].existing);
}

template <class GetResult>
void set_lane_results(Block& block, unsigned warp, std::uint32_t lanes, GetResult get_result) {
  Thread* threads = &block.threads[warp * kWarpSize];
  for_each_bit(lanes, [&](unsigned lane) { threads[lane].fiber->result = get_result(lane); });
}

[[gnu::noinline]] void complete_collective(Engine& engine, unsigned warp, WarpCollective& slot) {
  Block& block = engine.device.get_block();
  Warp& record = block.warp_records[warp];
  const auto [op, mask, lanes] = std::exchange(slot, record.collectives[--record.collective_count]);
  WarpState& state = record.state;
  state.set_active_mask(lanes);

  if (is_shuffle(op)) {
    set_lane_results(block, warp, lanes, [&](unsigned lane) {
      const auto [site, source] = record.operands[lane];
      return state.is_lane_active(source)
                 ? state.shuffle<Word>(lane, source)
                 : draw_undefined_value(engine, block.first + warp * kWarpSize + lane, site);
    });
  } else if (op == WarpOp::barrier) {
    synchronize_lanes(engine, warp, lanes);
  } else if (op == WarpOp::match_any) {
    set_lane_results(block, warp, lanes,
                     [&](unsigned lane) { return find_matching_lanes(state, lane); });
  } else {
    set_lane_results(block, warp, lanes,
                     [result = compute_uniform_result(state, op)](unsigned) { return result; });
  }
  engine.dispatcher.wake_lanes(block, warp, lanes);
}

bool is_complete(const WarpCollective& collective, const Warp& warp) {
  return (collective.mask & warp.live & ~collective.arrived) == 0;
}

void resolve_convergence_group(Engine& engine, Block& block, unsigned warp, std::uint32_t lanes) {
  set_lane_results(block, warp, lanes, [=](unsigned) { return lanes; });
  engine.dispatcher.wake_lanes(block, warp, lanes);
}

[[noreturn, gnu::cold]] void fail_warp_misuse(Engine& engine, WarpOp op, std::uint32_t mask,
                                              int width, CodeSite site) {
  fail_run(engine,
           [&] { return describe_invalid_warp_call(engine.context, op, mask, width, site); });
}

}  // namespace

Fiber* arrive_at_collective(Engine& engine, WarpOp op, std::uint32_t mask, Word value, int argument,
                            int width, CodeSite site) {
  DeviceState& device = engine.device;
  const unsigned lane = device.running_index % kWarpSize;
  Warp& record = device.get_warp();
  if (!(mask >> lane & 1) || device.get_thread().collectives_forbidden ||
      (!is_shuffle_width(width) && is_shuffle(op))) [[unlikely]]
    fail_warp_misuse(engine, op, mask, width, site);
  store_operands(record, lane, op, value, argument, width, site);

  WarpCollective* collective = record.collectives.data();
  WarpCollective* const end = collective + record.collective_count;
  while (collective != end && (collective->mask != mask || collective->op != op)) ++collective;
  if (collective == end) record.collectives[record.collective_count++] = {op, mask, 0};
  collective->arrived |= 1U << lane;
  if (is_complete(*collective, record)) [[unlikely]] {
    complete_collective(engine, device.running_index / kWarpSize, *collective);
    return engine.dispatcher.select_next_fiber();
  }
  suspend_lane(engine);
  const ThreadId warp_id = device.get_thread_id() / kWarpSize;
  Fiber* next = engine.dispatcher.select_next_fiber();
  if (device.get_thread_id() / kWarpSize == warp_id)
    engine.dispatcher.begin_handoff_chain(
        {HandoffChain::get_collective_target(op, mask), collective});
  return next;
}

Fiber* arrive_at_active_mask(Engine& engine, abi::BarrierLocation location) {
  Block& block = engine.device.get_block();
  const unsigned warp = engine.device.running_index / kWarpSize;
  engine.device.depends_on_schedule = true;
  auto& groups = block.warp_records[warp].convergence_groups;
  auto group = std::ranges::find_if(groups, [&](const ConvergenceGroup& candidate) {
    return is_same_location(candidate.location, location);
  });
  if (group == groups.end()) group = groups.insert(groups.end(), {location, 0});
  group->arrived |= get_lane_bit(engine.device.running_index);

  const bool has_other_ready_lanes = !std::has_single_bit(block.lanes[warp]);
  if (has_other_ready_lanes &&
      engine.dispatcher.choose_option(ChoicePoint::Kind::warp_split, 2) == 1) {
    resolve_convergence_group(engine, block, warp, group->arrived);
    groups.erase(group);
  } else {
    suspend_lane(engine);
  }
  return engine.dispatcher.select_next_fiber();
}

void resolve_convergence_groups(Engine& engine, Block& block, unsigned warp) {
  auto& groups = block.warp_records[warp].convergence_groups;
  for (const ConvergenceGroup& group : groups)
    resolve_convergence_group(engine, block, warp, group.arrived);
  groups.clear();
}

void complete_collectives_after_exit(Engine& engine, unsigned warp) {
  Block& block = engine.device.get_block();
  Warp& record = block.warp_records[warp];
  for (unsigned i = record.collective_count; i-- > 0;)
    if (is_complete(record.collectives[i], record))
      complete_collective(engine, warp, record.collectives[i]);
  if (block.lanes[warp] == 0) resolve_convergence_groups(engine, block, warp);
}

}  // namespace ring::sim
