// The functions of dialect/abi.hpp for atomics, fences, barriers and warp collectives.
//
// Those in which a thread waits for others end in a tail call of switch_context, so that the stack
// of a waiting thread holds only its own frames and registers.
#include "sim/abi/device_call.hpp"
#include "sim/abi/plain_access.hpp"
#include "sim/execution/barriers.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/warps.hpp"

namespace ring::sim {
namespace {

[[gnu::noinline]] void emit_arrival(Engine& engine, Event::Kind kind, CodeSite site) {
  emit_event(engine, {.kind = kind, .site = site});
}

/// Records the site of the call, for Block::get_collective_site.
[[gnu::always_inline]] inline Engine& begin_arrival(Event::Kind kind) {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  engine.device.get_warp().operands[engine.device.running_index % kWarpSize].site = site;
  if (engine.device.is_observed()) [[unlikely]]
    emit_arrival(engine, kind, site);
  return engine;
}

[[gnu::noinline]] void wait_at_barrier(const char* file, Word position, Barrier::Kind kind) {
  Engine& engine = begin_arrival(Event::Kind::barrier);
  switch_context(arrive_at_barrier(
      engine, {file, static_cast<unsigned>(position), static_cast<unsigned>(position >> 32)},
      kind));
}

/// The site of a call that is not in the kernel's own function includes its callers.
[[gnu::noinline]] void join_barrier_chain_nested(const char* file, Word position,
                                                 Barrier::Kind kind) {
  Engine& engine = *Engine::active;
  if (capture_site(engine) != engine.dispatcher.get_chain_barrier_site())
    return wait_at_barrier(file, position, kind);
  switch_context(engine.dispatcher.advance_handoff_chain());
}

[[gnu::always_inline]] inline void enter_barrier(Engine& engine, const char* file, Word position,
                                                 Barrier::Kind kind) {
  if (!engine.dispatcher.is_in_handoff_chain(
          HandoffChain::get_barrier_target(file, position, kind))) [[unlikely]]
    return wait_at_barrier(file, position, kind);
  const CodeSite site = engine.dispatcher.get_chain_barrier_site();
  if (site != 0 && site != to_code_site(__builtin_return_address(0))) [[unlikely]]
    return join_barrier_chain_nested(file, position, kind);
  switch_context(engine.dispatcher.advance_handoff_chain());
}

[[gnu::noinline]] void wait_at_collective(abi::WarpOp op, unsigned mask, Word value, int argument,
                                          int width) {
  Engine& engine = begin_arrival(Event::Kind::warp_operation);
  const CodeSite site = engine.device.get_block().get_collective_site(engine.device.running_index);
  switch_context(arrive_at_collective(engine, op, mask, value, argument, width, site));
}

[[gnu::always_inline]] inline void join_collective_chain(Engine& engine, abi::WarpOp op, Word value,
                                                         int argument, int width, CodeSite site) {
  store_operands(engine.device.get_warp(), engine.device.get_thread_id() % kWarpSize, op, value,
                 argument, width, site);
  switch_context(engine.dispatcher.advance_handoff_chain());
}

/// Separate, so that a call from the kernel's own function needs no stack frame.
[[gnu::noinline]] void join_collective_chain_nested(abi::WarpOp op, Word value, int argument,
                                                    int width) {
  join_collective_chain(*Engine::active, op, value, argument, width, capture_site(*Engine::active));
}

void* remove_cv(const volatile void* address) { return const_cast<void*>(address); }

/// Reached by a tail call, so its caller is the compiled code.
[[gnu::noinline]] Word run_update_call(void* address, Word operand, abi::Mode mode,
                                       abi::Update update) {
  return run_device_call([&](Engine& engine, CodeSite site) {
    return execute_update(engine, address, operand, mode, update, site);
  });
}

}  // namespace

extern "C" {

Word ringsim_load(const volatile void* address, abi::Mode mode) {
  return run_device_call([&](Engine& engine, CodeSite site) {
    return execute_load(engine, remove_cv(address), mode, site);
  });
}

void ringsim_store(volatile void* address, Word value, abi::Mode mode) {
  run_device_call([&](Engine& engine, CodeSite site) {
    return execute_store(engine, remove_cv(address), value, mode, site), 0;
  });
}

Word ringsim_update(volatile void* address, Word operand, abi::Mode mode, abi::Update update) {
  std::uint32_t old = 0;
  if (update == abi::Update::add && mode.bytes == 4 && mode.order == Order::relaxed &&
      try_relaxed_add(get_active_engine(), remove_cv(address), operand, old))
    return old;
  return run_update_call(remove_cv(address), operand, mode, update);
}

Word ringsim_compare_exchange(volatile void* address, Word expected, Word desired, abi::Mode mode,
                              Order on_failure) {
  discard_expected_load(get_active_engine(), remove_cv(address), mode.bytes, expected);
  return run_device_call([&](Engine& engine, CodeSite site) {
    return execute_compare_exchange(engine, remove_cv(address), expected, desired, mode, on_failure,
                                    site);
  });
}

Word ringsim_use_result(Word result) noexcept {
  Engine& engine = *Engine::active;
  if (!engine.model.reordering.is_enabled()) return result;
  LoadedModule& module = *engine.device.get_block().grid->module;
  if (!module.module->get_used_result_paths() || module.is_result_used(capture_site(engine)))
    use_update_result(engine);
  return result;
}

void ringsim_fence(Order order, Scope scope) {
  run_device_call(
      [&](Engine& engine, CodeSite site) { return execute_fence(engine, order, scope, site), 0; });
}

void ringsim_barrier(const char* file, Word position) {
  enter_barrier(get_active_engine(), file, position, Barrier::Kind::plain);
}

void ringsim_voting_barrier(const char* file, Word position, abi::BarrierReduction reduction,
                            bool predicate) {
  Engine& engine = get_active_engine();
  Barrier& barrier = engine.device.get_block().barrier;
  barrier.vote_count += predicate;
  barrier.reduction = reduction;
  enter_barrier(engine, file, position, Barrier::Kind::voting);
}

void ringsim_grid_barrier(abi::BarrierLocation location) {
  Engine& engine = begin_arrival(Event::Kind::grid_barrier);
  switch_context(arrive_at_barrier(engine, location, Barrier::Kind::grid));
}

void ringsim_warp(abi::WarpOp op, unsigned mask, Word value, int argument, int width) {
  Engine& engine = get_active_engine();
  if (mask == 0 ||
      !engine.dispatcher.is_in_handoff_chain(HandoffChain::get_collective_target(op, mask)) ||
      (!is_shuffle_width(width) && is_shuffle(op))) [[unlikely]]
    return wait_at_collective(op, mask, value, argument, width);
  if (!is_called_by_kernel(engine)) [[unlikely]]
    return join_collective_chain_nested(op, value, argument, width);
  join_collective_chain(engine, op, value, argument, width,
                        to_code_site(__builtin_return_address(0)));
}

void ringsim_active_mask(abi::BarrierLocation location) {
  Engine& engine = begin_arrival(Event::Kind::warp_operation);
  switch_context(arrive_at_active_mask(engine, location));
}

Word ringsim_result() { return Fiber::running->result; }

void ringsim_end_thread() { recycle_and_switch(Engine::active->dispatcher.exit_thread()); }

void ringsim_forbid_collectives(bool is_alone) {
  Thread& thread = enter_simulator().device.get_thread();
  thread.collectives_forbidden = is_alone;
  thread.needs_reset = true;
}
}

}  // namespace ring::sim
