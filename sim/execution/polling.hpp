// Detects spin loops, so that they need no annotation and cost nothing while they wait.
//
// A thread that reads the same value again yields. If its registers and stack also equal those at
// an earlier poll, it is parked until one of the words that it polls is written. Parking only
// delays a thread, which any schedule may do. ProgressMonitor decides whether the loop is a hang.
#pragma once

#include <bitset>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/execution/dispatcher.hpp"

namespace ring::sim {

class ParkingLot {
 public:
  ParkingLot(DeviceState& device, Dispatcher& dispatcher)
      : device_(device), dispatcher_(dispatcher) {}

  /// Registers the running thread as a waiter on `words`. The caller then suspends it.
  void add_waiter(std::span<const PolledWord> words);
  /// May return a false positive.
  bool may_have_waiters(const std::byte* address) const {
    return filter_[get_key(address) % filter_.size()];
  }
  void notify_write(const std::byte* address) {
    if (may_have_waiters(address)) [[unlikely]]
      wake_waiters_on(address);
  }
  /// Wakes the waiters that notify_write left parked. Returns false if there were none.
  bool wake_deferred_waiters();
  void wake_host() {
    if (device_.host.warp_records[0].parked != 0) unpark_thread(device_.host, 0);
  }
  /// Wakes every device thread. Each polls at least `spin_threshold` more times before it parks.
  void wake_all(unsigned spin_threshold);

  std::uint64_t get_parked_count() const { return parked_count_; }

 private:
  struct Waiter {
    bool was_woken() const { return block->threads[index].poll.parking_id != parking_id; }

    Block* block;
    unsigned index;
    std::uint64_t parking_id;
  };

  struct WaitQueue {
    std::vector<Waiter> waiters;
    bool is_deferred = false;
  };

  static std::uintptr_t get_key(const std::byte* address) {
    return reinterpret_cast<std::uintptr_t>(address) / 8;
  }
  void wake_waiters_on(const std::byte* address);
  void wake_waiters(WaitQueue& queue, std::size_t max_count);
  void unpark_thread(Block& block, unsigned index);

  std::bitset<4096> filter_;
  DeviceState& device_;
  Dispatcher& dispatcher_;
  std::unordered_map<std::uintptr_t, WaitQueue> queues_;
  std::vector<WaitQueue*> deferred_queues_;
  std::uint64_t parked_count_ = 0;  // of device threads
};

/// Call before a strong access that changes nothing. Other threads may run before it returns.
void detect_spin_loop(Engine& engine, const std::byte* address, unsigned bytes);
/// The fairness rule: whether the thread has polled `address` so often that no stale read is
/// allowed.
bool must_read_latest(const PollState& poll, const std::byte* address);

/// A hash of the registers and frames of a thread that is inside the simulator.
std::uint64_t hash_thread_state(const Thread& thread);

}  // namespace ring::sim
