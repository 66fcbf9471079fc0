// Time slices and context switches.
#include "sim/execution/dispatcher.hpp"

#include <algorithm>

#include "sim/execution/engine.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/termination.hpp"
#include "sim/execution/warps.hpp"
#include "sim/fiber/invariant.hpp"

ring::abi::Index ringsim_thread_index, ringsim_block_index, ringsim_block_size, ringsim_grid_size;
unsigned ringsim_batch_end;

namespace ring::sim {
namespace {

abi::Index to_index(Extent extent) { return {extent.x, extent.y, extent.z}; }

/// The scheduler returns the dispatcher's own blocks through their read-only base.
Block& to_block(const ReadyBlock* block) {
  return *const_cast<Block*>(static_cast<const Block*>(block));
}

}  // namespace

Dispatcher::Dispatcher(Engine& engine)
    : device_(engine.device),
      has_deferred_state_(device_.is_observed()),
      fibers_(FiberPool::get_pool(device_.options.limits.stack_bytes)),
      engine_(engine) {
  Fiber::entry = run_thread;
}

Dispatcher::~Dispatcher() {
  for (const auto& block : device_.residency.get_blocks())
    for (const Thread& thread : block->threads)
      if (thread.fiber) fibers_.release_fiber(thread.fiber);
  fibers_.restore_order(device_.residency.get_peak_thread_count());
}

void Dispatcher::enter_host() {
  RINGSIM_ASSERT(!is_on_device_stack());
  ringsim_batch_end = 0;
  enter_block(device_.host, 0);
}

void Dispatcher::block_host(std::string_view reason) {
  RINGSIM_ASSERT(device_.is_host_running());
  device_.host_wait_reason = reason;
  suspend_running_thread();
  switch_to(select_next_fiber());
  device_.host_wait_reason = {};
}

void Dispatcher::add_ready_block(Block& block) {
  block.ready_index = ready_blocks_.size();
  ready_blocks_.push_back(&block);
  if (block.grid) runnable_thread_count_ += block.clocks.size;
}

void Dispatcher::remove_ready_block(Block& block) {
  if (block.ready_index == Block::kNotReady) return;
  RINGSIM_ASSERT(block.warps == 0 && ready_blocks_[block.ready_index] == &block);
  to_block(ready_blocks_.back()).ready_index = block.ready_index;
  ready_blocks_[std::exchange(block.ready_index, Block::kNotReady)] = ready_blocks_.back();
  ready_blocks_.pop_back();
  if (block.grid) runnable_thread_count_ -= block.clocks.size;
}

void Dispatcher::yield() {
  resolve_convergence_groups(engine_, device_.get_block(), device_.running_index / kWarpSize);
  is_yielding_ = true;
  --device_.counters.slice_steps_left;
  switch_to(reschedule());
}

void Dispatcher::handle_exhausted_access_budget() {
  // The livelock detector sees the period of a short loop within this many accesses.
  constexpr unsigned kSingleStepBudget = 256;
  Counters& counters = device_.counters;
  counters.access_budget.reset_budget();
  if (!is_on_device_stack()) return;
  flush_deferred_state();
  // A thread that consumes a whole budget without a step may be spinning on a plain variable.
  if (counters.get_step_count() == step_count_at_budget_reset_) {
    yield();
    if (is_single_stepping_) counters.access_budget.reset_budget(kSingleStepBudget);
  }
  step_count_at_budget_reset_ = counters.get_step_count();
}

void Dispatcher::end_time_slice() {
  device_.counters.slice_end_step -= std::exchange(device_.counters.slice_steps_left, 0);
  Block* block = device_.running_block;
  if (!block) return;
  last_thread_ = block->first + device_.running_index;
  if (block->warps == 0) remove_ready_block(*block);
}

Fiber* Dispatcher::reschedule() {
  end_time_slice();
  if (!is_single_stepping_ && !engine_.progress_monitor.is_due()) return begin_time_slice();
  needs_monitor_ = true;
  return &Fiber::host;
}

/// An exception must not propagate on a fiber, so one from the scheduler ends the run here.
template <class Call>
auto Dispatcher::call_scheduler(Call call) {
  try {
    return call(*engine_.scheduler);
  } catch (...) {
    engine_.error = std::current_exception();
  }
  rethrow_run_error(engine_);
}

Fiber* Dispatcher::begin_time_slice() {
  RINGSIM_ASSERT(has_ready_threads());
  Counters& counters = device_.counters;
  const Block* previous = device_.running_block;
  const SchedulingPoint point{ready_blocks_, previous && previous->warps != 0 ? previous : nullptr,
                              last_thread_, std::exchange(is_yielding_, false),
                              counters.get_step_count()};
  const TimeSlice slice =
      call_scheduler([&](Scheduler& scheduler) { return scheduler.pick(point); });
  RINGSIM_ASSERT(slice.block && slice.block->is_ready(slice.index));
  counters.slice_steps_left = static_cast<int>(
      std::clamp<std::uint64_t>(slice.steps, 1, engine_.progress_monitor.get_steps_until_due()));
  counters.slice_end_step += counters.slice_steps_left;
  return enter_block(to_block(slice.block), slice.index);
}

unsigned Dispatcher::choose_option(ChoicePoint::Kind kind, unsigned option_count) {
  if (option_count < 2 || is_single_stepping_) return 0;
  device_.depends_on_schedule = true;
  const unsigned option = call_scheduler([&](Scheduler& scheduler) {
    const ThreadId thread = kind == ChoicePoint::Kind::block_order ? kHost : device_.get_actor().id;
    return scheduler.choose({kind, option_count, thread, device_.counters.get_step_count()});
  });
  RINGSIM_ASSERT(option < option_count);
  return option;
}

Fiber* Dispatcher::enter_block(Block& block, unsigned index) {
  device_.running_block = &block;
  if (block.grid) {
    ringsim_block_index = block.index;
    ringsim_block_size = to_index(block.grid->launch.shape.block);
    ringsim_grid_size = to_index(block.grid->launch.shape.grid);
    shared_memory_base = block.shared ? block.shared->range.begin() : nullptr;
    if (device_.debugger) [[unlikely]]
      device_.debugger->on_block_switch(block);
  }
  return enter_thread(index);
}

void Dispatcher::abandon_current_thread() {
  // The caller may be on a signal stack, so the scheduler must run on the host's.
  end_time_slice();
  needs_monitor_ = true;
  switch_context(&Fiber::host);
  abort_on_violated_invariant("an abandoned thread is never resumed");
}

void Dispatcher::switch_to(Fiber* next) {
  if (is_on_device_stack()) {
    switch_context(next);
    return flush_deferred_state();  // a handoff chain may have resumed this thread
  }
  try {
    for (run_fibers(next); std::exchange(needs_monitor_, false); run_fibers(begin_time_slice()))
      engine_.progress_monitor.ensure_progress();
  } catch (...) {
    engine_.error = std::current_exception();
    throw;
  }
  if (engine_.program) engine_.program->switch_to_selected_thread();
}

void Dispatcher::run_single_step(Block& block, unsigned index) {
  RINGSIM_ASSERT(block.is_ready(index) && device_.counters.slice_steps_left == 0);
  is_single_stepping_ = true;
  device_.counters.slice_steps_left = 1;
  ++device_.counters.slice_end_step;
  run_fibers(enter_block(block, index));
  is_single_stepping_ = needs_monitor_ = is_yielding_ = false;
}

void Dispatcher::defer_volatile_access(const VolatileAccess& access) {
  deferred_access_ = access;
  has_deferred_state_ = true;
}

void Dispatcher::flush_deferred_state_slow() {
  // An observed run keeps the flag set, which disables the fast paths.
  has_deferred_state_ = device_.is_observed();
  if (chain_.end) end_handoff_chain();
  if (ringsim_batch_end != 0) end_thread_batch();
  if (engine_.race_checker.has_deferred_races()) engine_.race_checker.report_deferred_races();
  if (!deferred_access_.access.address) return;
  finish_volatile_access(engine_, deferred_access_);
  deferred_access_.access.address = nullptr;
}

}  // namespace ring::sim
