#include "sim/execution/root_cause_search.hpp"

#include <algorithm>

#include "sim/execution/engine.hpp"

namespace ring::sim {
namespace {

// In units of one plain access.
constexpr std::uint64_t kMaxSearchCost = 1 << 20;
constexpr std::uint64_t kStepCost = 16;

bool is_spinning(const PollState& poll) {
  constexpr unsigned kSpinThreshold = 64;
  return poll.repeat_count > kSpinThreshold && poll.spin_word.is_unchanged() &&
         std::ranges::all_of(poll.words, &PolledWord::is_unchanged);
}

/// Runs each thread of `get_blocks()` one step per round.
template <class GetBlocks>
void run_rounds(Engine& engine, GetBlocks get_blocks) {
  const Counters& counters = engine.device.counters;
  const auto get_cost = [&] { return counters.get_work() + kStepCost * counters.get_step_count(); };
  const std::uint64_t max_cost = get_cost() + kMaxSearchCost;
  for (bool has_stepped = true; std::exchange(has_stepped, false);) {
    engine.parking_lot.wake_deferred_waiters();
    for (Block* block : get_blocks()) {
      for (unsigned index = 0; index < block->clocks.size; ++index) {
        if (!block->is_ready(index) || is_spinning(block->threads[index].poll)) continue;
        if (get_cost() > max_cost) return;
        engine.dispatcher.run_single_step(*block, index);
        has_stepped = true;
      }
      // No later read may subsume the read of the thread that failed.
      engine.race_checker.flush(block->log);
    }
  }
}

}  // namespace

void search_root_cause_race(Engine& engine) {
  if (engine.device.is_device_thread_running())
    run_rounds(engine, [block = engine.device.running_block] { return std::array{block}; });
  run_rounds(engine, [&] {
    engine.block_dispatcher.start_blocks();
    return engine.device.residency.get_blocks_by_id();
  });
}

}  // namespace ring::sim
