#include "sim/execution/polling.hpp"

#include <xxhash.h>

#include <algorithm>

#include "sim/execution/engine.hpp"
#include "sim/execution/warps.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr unsigned kMaxMissLimit = 4096;
/// A thread can park at every fourth repeat. Its state is compared with the three before, so that a
/// loop parks at the same poll whether or not the optimiser has peeled or unrolled it.
constexpr unsigned kParkingPeriod = 4;

void park_running_thread(Engine& engine, std::uint64_t state_hash) {
  Thread& thread = engine.device.get_thread();
  thread.poll.parked_state_hash = state_hash;
  if (engine.device.is_observed())
    emit_event(
        engine,
        {.kind = Event::Kind::park, .site = thread.site, .address = thread.poll.spin_word.address});
  engine.parking_lot.add_waiter(thread.poll.words);
  suspend_lane(engine);
  engine.dispatcher.switch_to(engine.dispatcher.select_next_fiber());
}

void handle_failed_poll(Engine& engine, PollState& poll) {
  ++engine.device.counters.failed_poll_count;
  const bool polls_one_word = std::exchange(poll.miss_count, 0) == 0;
  const unsigned phase = poll.repeat_count++ % kParkingPeriod;
  if (phase == 0) {
    poll.words.assign(1, poll.spin_word);
    if (std::exchange(poll.has_read_clock, false)) poll.parked_state_hash = 0;
  }
  if (engine.dispatcher.is_single_stepping()) return;
  if (engine.device.is_host_running()) return engine.dispatcher.yield();

  const std::uint64_t state_hash = hash_thread_state(engine.device.get_thread());
  // A thread that returns to the state in which it was parked is parked again at once.
  if (std::exchange(poll.parked_state_hash, 0) == state_hash && phase == 0 && polls_one_word &&
      poll.spin_threshold == 0)
    return park_running_thread(engine, state_hash);
  if (phase < poll.state_hashes.size()) {
    poll.state_hashes[phase] = state_hash;
  } else if (!poll.has_read_clock && poll.repeat_count > poll.spin_threshold &&
             std::ranges::contains(poll.state_hashes, state_hash) &&
             std::ranges::all_of(poll.words, &PolledWord::is_unchanged)) {
    return park_running_thread(engine, state_hash);
  }
  engine.dispatcher.yield();
}

}  // namespace

void ParkingLot::add_waiter(std::span<const PolledWord> words) {
  // Ids are unique across runs, because runs reuse the thread records that hold them.
  static std::uint64_t last_parking_id = 0;
  const Waiter waiter{device_.running_block, device_.running_index,
                      device_.get_thread().poll.parking_id = ++last_parking_id};
  for (const PolledWord& word : words) {
    filter_[get_key(word.address) % filter_.size()] = true;
    auto& waiters = queues_[get_key(word.address)].waiters;
    if (!waiters.empty() && waiters.back().parking_id == waiter.parking_id) continue;
    if (waiters.size() == waiters.capacity()) {
      std::erase_if(waiters, [](const Waiter& earlier) { return earlier.was_woken(); });
      waiters.reserve(2 * waiters.size());
    }
    waiters.push_back(waiter);
  }
  device_.get_warp().parked |= get_lane_bit(device_.running_index);
  if (!device_.is_host_running()) ++parked_count_;
}

void ParkingLot::unpark_thread(Block& block, unsigned index) {
  std::uint32_t& parked = block.warp_records[index / kWarpSize].parked;
  RINGSIM_ASSERT((parked & get_lane_bit(index)) != 0);
  parked &= ~get_lane_bit(index);
  block.threads[index].poll.parking_id = 0;
  dispatcher_.wake_thread(block, index);
  if (block.grid) --parked_count_;
}

void ParkingLot::wake_waiters(WaitQueue& queue, std::size_t max_count) {
  for (; max_count > 0 && !queue.waiters.empty(); queue.waiters.pop_back()) {
    const Waiter waiter = queue.waiters.back();
    if (waiter.was_woken()) continue;
    waiter.block->threads[waiter.index].poll.spin_threshold = 0;
    unpark_thread(*waiter.block, waiter.index);
    --max_count;
  }
}

/// If n threads each increment a counter and then poll it, waking all at each write costs O(n^2).
/// So a write wakes a bounded number, and ProgressMonitor wakes the rest.
void ParkingLot::wake_waiters_on(const std::byte* address) {
  constexpr std::size_t kMaxWokenPerWrite = 32;
  const auto found = queues_.find(get_key(address));
  if (found == queues_.end()) return;
  WaitQueue& queue = found->second;
  wake_waiters(queue, kMaxWokenPerWrite);
  if (!queue.waiters.empty() && !std::exchange(queue.is_deferred, true))
    deferred_queues_.push_back(&queue);
}

bool ParkingLot::wake_deferred_waiters() {
  if (deferred_queues_.empty()) return false;
  for (WaitQueue* queue : std::exchange(deferred_queues_, {})) {
    queue->is_deferred = false;
    wake_waiters(*queue, queue->waiters.size());
  }
  return true;
}

void ParkingLot::wake_all(unsigned spin_threshold) {
  for (const auto& block : device_.residency.get_blocks()) {
    for (unsigned warp = 0; warp < block->warp_count; ++warp) {
      for_each_bit(block->warp_records[warp].parked, [&](unsigned lane) {
        PollState& poll = block->threads[warp * kWarpSize + lane].poll;
        poll.spin_threshold = poll.repeat_count + spin_threshold;
        unpark_thread(*block, warp * kWarpSize + lane);
      });
    }
  }
  RINGSIM_ASSERT(parked_count_ == 0);
}

void detect_spin_loop(Engine& engine, const std::byte* address, unsigned bytes) {
  PollState& poll = engine.device.get_thread().poll;
  const PolledWord word{address, bytes, load_word(address, bytes)};
  if (address == poll.spin_word.address) {
    if (word.value == poll.spin_word.value) {
      handle_failed_poll(engine, poll);
      if (poll.spin_word.is_unchanged()) return;
    }
    poll.spin_word.value = load_word(address, bytes);
    poll.repeat_count = poll.miss_count = 0;
  } else if (++poll.miss_count > poll.miss_limit) {
    // Brent's cycle detection: miss_limit doubles until it exceeds the length of the loop.
    poll.spin_word = word;
    poll.miss_limit = std::min(2 * poll.miss_limit + 1, kMaxMissLimit);
    poll.repeat_count = poll.miss_count = 0;
  } else if (poll.repeat_count != 0) {
    poll.words.push_back(word);
  }
}

bool must_read_latest(const PollState& poll, const std::byte* address) {
  constexpr std::size_t kMaxSearchedWords = 64;
  if (poll.repeat_count < 2) return false;
  return address == poll.spin_word.address || poll.words.size() > kMaxSearchedWords ||
         std::ranges::count(poll.words, address, &PolledWord::address) > 1;
}

std::uint64_t hash_thread_state(const Thread& thread) {
  const std::byte* begin =
      thread.saved_state ? thread.saved_state : thread.fiber->get_saved_state();
  return XXH3_64bits(begin, thread.fiber->top - begin) + thread.is_after_seq_cst_fence;
}

}  // namespace ring::sim
