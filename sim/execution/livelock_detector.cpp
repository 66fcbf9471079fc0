#include "sim/execution/livelock_detector.hpp"

#include <algorithm>
#include <vector>

#include "sim/execution/engine.hpp"

namespace ring::sim {
namespace {

std::uint64_t hash_block_state(const Block& block) {
  std::uint64_t hash = block.shared ? block.shared->compute_hash() : 0;
  for (const std::uint32_t lanes : block.lanes) hash = SplitMix64::mix(hash + lanes);
  for (unsigned index = 0; index < block.clocks.size; ++index) {
    const Thread& thread = block.threads[index];
    const bool is_stuck = block.warp_records[index / kWarpSize].stuck & get_lane_bit(index);
    if (thread.fiber && !is_stuck) hash = SplitMix64::mix(hash + hash_thread_state(thread));
  }
  return hash;
}

class CycleDetector {
 public:
  CycleDetector(Engine& engine, std::uint64_t max_rounds)
      : engine_(engine), rounds_left_(max_rounds), initial_progress_(get_progress()) {}

  /// Brent's algorithm, applied to each block separately because their periods differ.
  bool find_cycle_in_every_block() {
    const auto& blocks = engine_.device.residency.get_blocks();
    std::vector<std::uint64_t> checkpoints(blocks.size());
    std::vector<bool> has_cycle(blocks.size());
    std::size_t remaining_count = blocks.size();
    for (std::uint64_t round = 1; remaining_count > 0; ++round) {
      if (!run_round()) return false;
      for (std::size_t i = 0; i < blocks.size(); ++i) {
        if (has_cycle[i]) continue;
        const std::uint64_t hash = hash_block_state(*blocks[i]);
        if (round > 1 && hash == checkpoints[i]) {
          has_cycle[i] = true;
          --remaining_count;
        }
        if (std::has_single_bit(round)) checkpoints[i] = hash;
      }
    }
    return true;
  }

 private:
  std::uint64_t get_progress() const {
    const DeviceState& device = engine_.device;
    return device.counters.progress_event_count + device.counters.value_change_count +
           device.timer.get_read_count();
  }

  /// Returns false if the device made progress, or no round is left.
  bool run_round() {
    if (rounds_left_-- == 0) return false;
    for (const auto& owner : engine_.device.residency.get_blocks()) {
      Block& block = *owner;
      const auto ready_lanes = block.lanes;
      for (unsigned index = 0; index < block.clocks.size; ++index) {
        if (!(ready_lanes[index / kWarpSize] & get_lane_bit(index))) continue;
        engine_.dispatcher.run_single_step(block, index);
        if (get_progress() != initial_progress_) return false;
      }
    }
    return true;
  }

  Engine& engine_;
  std::uint64_t rounds_left_;
  std::uint64_t initial_progress_;
};

}  // namespace

bool detect_state_cycle(Engine& engine, std::uint64_t max_rounds) {
  DeviceState& device = engine.device;
  CycleDetector detector(engine, std::min<std::uint64_t>(max_rounds, 1 << 14));
  if (!detector.find_cycle_in_every_block()) return false;
  // Hashing global memory is costly, so it is done only to confirm a cycle.
  const std::uint64_t memory_hash = device.memory.compute_hash();
  return detector.find_cycle_in_every_block() && device.memory.compute_hash() == memory_hash;
}

}  // namespace ring::sim
