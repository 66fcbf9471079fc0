// The start of a thread on a fiber, and its exit.
#include "sim/execution/barriers.hpp"
#include "sim/execution/engine.hpp"
#include "sim/execution/warps.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

/// Every thread of a handoff chain may need a new fiber, so the free count limits its length.
constexpr std::size_t kMinFreeFibers = 256;

void reset_thread(Block& block, Thread& thread) {
  Causality::end_thread(block.clocks, thread.clocks);
  thread.poll.restart_detection();
  thread.poll.spin_threshold = 0;
  thread.last_reads_from = {};
  thread.site = thread.clock_read_count = 0;
  thread.progress_at_clock_read = 0;
  thread.collectives_forbidden = thread.needs_reset = false;
}

}  // namespace

Fiber* Dispatcher::start_thread() {
  if (fibers_.get_free_count() < kMinFreeFibers) [[unlikely]]
    run_on_host_stack([&] { fibers_.add_fibers(); });
  device_.get_warp().started |= get_lane_bit(device_.running_index);
  return device_.get_thread().fiber = fibers_.acquire_fiber();
}

void Dispatcher::run_thread() {
#if defined(__x86_64__) && defined(__GCC_HAVE_DWARF2_CFI_ASM)
  asm(".cfi_undefined rip");  // an unwinder directive, not an instruction: backtraces end here
#endif
  Engine& engine = *Engine::active;
  if (engine.device.is_observed()) [[unlikely]]
    emit_event(engine, {Event::Kind::start});
  const Grid& grid = *engine.device.get_block().grid;
  grid.entry(grid.arguments.data());
  abort_on_violated_invariant("a kernel entry ends in ringsim_end_thread");
}

void Dispatcher::mark_lanes_exited(unsigned warp, std::uint32_t lanes) {
  Warp& record = device_.get_block().warp_records[warp];
  record.live &= ~lanes;
  clear_ready_lanes(warp, lanes);
  if (record.collective_count != 0 || !record.convergence_groups.empty()) [[unlikely]]
    complete_collectives_after_exit(engine_, warp);
}

Fiber* Dispatcher::exit_thread_slow() {
  Fiber* next = remove_running_thread();
  if (next == Fiber::running) begin_thread_batch();
  return next;
}

Fiber* Dispatcher::remove_running_thread() {
  flush_deferred_state();
  if (device_.is_observed()) [[unlikely]]
    emit_event(engine_, {Event::Kind::end});
  ++device_.counters.progress_event_count;
  Block& block = device_.get_block();
  Thread& thread = device_.get_thread();
  RINGSIM_ASSERT(thread.fiber == Fiber::running && block.barrier.pending_count > 0);
  if (thread.needs_reset) reset_thread(block, thread);
  mark_lanes_exited(device_.running_index / kWarpSize, get_lane_bit(device_.running_index));
  --block.barrier.pending_count;
  if (--block.live_count == 0) {
    fibers_.release_fiber(std::exchange(thread.fiber, nullptr));
    last_thread_ = block.first + device_.running_index;
    device_.running_block = nullptr;
    remove_ready_block(block);
    engine_.block_dispatcher.end_block(block);
    --device_.counters.slice_steps_left;
    return reschedule();
  }
  if (block.barrier.pending_count == 0) complete_barrier(engine_);
  fibers_.release_fiber(std::exchange(thread.fiber, nullptr));
  Fiber* next = select_next_fiber();
  if (next != Fiber::running) begin_handoff_chain({HandoffChain::kThreadExit});
  return next;
}

}  // namespace ring::sim
