// Thread batches and handoff chains: sequences of steps that are accounted for only when they end.
//
// Each executes exactly the steps that the time slice would, so an observed run, which uses
// neither, has the same schedule.
#include <algorithm>

#include "sim/execution/dispatcher.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {

/// Counts one step for each of `count` consecutive threads, starting with the running one, and
/// calls `on_lanes_passed(warp, lanes)` for them.
template <class Function>
void Dispatcher::advance_running_index(unsigned count, Function on_lanes_passed) {
  Block& block = device_.get_block();
  unsigned& index = device_.running_index;
  device_.counters.slice_steps_left -= static_cast<int>(count);
  RINGSIM_ASSERT(device_.counters.slice_steps_left > 0 || count == 0);
  for (const unsigned end = index + count; index < end;) {
    const unsigned lane_count = std::min(end - index, kWarpSize - index % kWarpSize);
    const std::uint32_t lanes = ~0U >> (kWarpSize - lane_count) << index % kWarpSize;
    block.warp_records[index / kWarpSize].started |= lanes;
    on_lanes_passed(index / kWarpSize, lanes);
    index += lane_count;
  }
  device_.get_warp().started |= get_lane_bit(index);
}

/// Lets the loop in the kernel's entry run the unstarted threads that the time slice would run
/// next. The batch ends when one of them enters the simulator.
void Dispatcher::begin_thread_batch() {
  if (device_.is_observed()) return;
  const unsigned x = ringsim_thread_index.x;
  const unsigned max_length =
      std::min<unsigned>(ringsim_block_size.x - x, device_.counters.slice_steps_left);
  unsigned length = 1;
  while (length < max_length) {
    const unsigned next = device_.running_index + length;
    const unsigned unstarted_count = std::countr_one(
        ~device_.get_block().warp_records[next / kWarpSize].started >> next % kWarpSize);
    length += unstarted_count;
    if (next % kWarpSize + unstarted_count < kWarpSize) break;
  }
  ringsim_batch_end = x + std::min(length, max_length);
  has_deferred_state_ = true;
}

void Dispatcher::end_thread_batch() {
  ringsim_batch_end = 0;
  Block& block = device_.get_block();
  const unsigned exit_count =
      ringsim_thread_index.x - block.thread_indices[device_.running_index].x;
  if (exit_count == 0) return;
  Fiber* fiber = std::exchange(device_.get_thread().fiber, nullptr);
  advance_running_index(
      exit_count, [&](unsigned warp, std::uint32_t lanes) { mark_lanes_exited(warp, lanes); });
  block.live_count -= exit_count;
  block.barrier.pending_count -= exit_count;
  device_.counters.progress_event_count += exit_count;
  device_.running_thread = &block.threads[device_.running_index];
  device_.get_thread().fiber = fiber;
}

/// The lanes of `warp` that can be part of `chain`.
std::uint32_t Dispatcher::get_chain_lanes(const HandoffChain& chain, unsigned warp) const {
  const Warp& record = device_.get_block().warp_records[warp];
  const std::uint32_t ready = device_.get_block().lanes[warp];
  if (chain.collective)
    return warp == device_.running_index / kWarpSize ? ready & chain.collective->mask : 0;
  // An arrival in a chain does not wake the lanes that wait for it.
  if (!record.convergence_groups.empty()) return 0;
  if (chain.target != HandoffChain::kThreadExit)
    return record.barrier_site == 0 || record.barrier_site == chain.barrier_site ? ready : 0;
  return record.collective_count == 0 ? ready & record.started : 0;
}

void Dispatcher::begin_handoff_chain(HandoffChain chain) {
  if (has_deferred_state_) return;
  const Block& block = device_.get_block();
  const unsigned begin = device_.running_index;
  unsigned end = begin;
  for (unsigned lane_count = 1; lane_count != 0 && end < block.clocks.size; end += lane_count) {
    if (end != begin && end % kWarpSize != 0) break;
    lane_count = std::countr_one(get_chain_lanes(chain, end / kWarpSize) >> end % kWarpSize);
  }
  const int length = std::min({static_cast<int>(end - begin), device_.counters.slice_steps_left,
                               static_cast<int>(fibers_.get_free_count())});
  if (length <= 1) return;
  chain_ = chain;
  chain_.end = device_.running_thread + length;
  chain_.thread_index = block.thread_indices + begin;
  has_deferred_state_ = true;
}

void Dispatcher::end_handoff_chain() {
  chain_.end = nullptr;
  Block& block = device_.get_block();
  const unsigned arrival_count =
      chain_.thread_index - (block.thread_indices + device_.running_index);
  const bool is_exit = chain_.target == HandoffChain::kThreadExit;
  advance_running_index(arrival_count, [&](unsigned warp, std::uint32_t lanes) {
    clear_ready_lanes(warp, lanes);
    if (chain_.collective) chain_.collective->arrived |= lanes;
    Warp& record = block.warp_records[warp];
    if (is_exit) record.live &= ~lanes;
    if (chain_.barrier_site != 0 && record.barrier_site == 0) {
      record.barrier_site = chain_.barrier_site;
      record.barrier_lane = std::countr_zero(lanes);
    }
  });
  RINGSIM_ASSERT(device_.running_thread == &block.threads[device_.running_index]);
  if (!chain_.collective) block.barrier.pending_count -= arrival_count;
  if (!is_exit) return;
  block.live_count -= arrival_count;
  device_.counters.progress_event_count += arrival_count;
}

}  // namespace ring::sim
