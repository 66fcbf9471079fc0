// Ready threads in a random priority order, without those that a strategy delays.
//
// Priorities are ordered by block, then warp, then lane. They are hashes of a key, so a thread
// needs no storage until it is delayed.
#pragma once

#include <optional>
#include <vector>

#include <ringsim/host/scheduler.hpp>
#include "sim/scheduling/random_generator.hpp"

namespace ring::sim {

/// A thread that was ready when it was delayed.
struct DelayedThread {
  const ReadyBlock* block = nullptr;
  ThreadId thread = kHost;
};

class PriorityOrder {
 public:
  explicit PriorityOrder(std::uint64_t key) : key_(key), rng_(key) {}

  /// The undelayed thread of highest priority, among a sample of the blocks if there are many.
  std::optional<TimeSlice> pick_highest(const SchedulingPoint& point);

  /// Delays the thread that ran last. Empty if it is delayed already, or is not ready.
  std::optional<DelayedThread> delay_last_thread(const SchedulingPoint& point);
  /// Ends the delay, and returns one step of the thread if it is still ready.
  std::optional<TimeSlice> release(const DelayedThread& delayed);

 private:
  std::uint32_t get_delayed_lanes(ThreadId warp_start) const {
    return warp_start / kWarpSize < delayed_lanes_.size() ? delayed_lanes_[warp_start / kWarpSize]
                                                          : 0;
  }
  std::optional<TimeSlice> pick_in_block(const ReadyBlock& block) const;
  std::uint64_t get_priority(ThreadId id) const { return SplitMix64::mix(key_ + id); }

  std::uint64_t key_;
  SplitMix64 rng_;
  std::vector<std::uint32_t> delayed_lanes_;  // a bit for each thread id
  std::size_t ready_blocks_ = 0;              // when the blocks were last compared
};

}  // namespace ring::sim
