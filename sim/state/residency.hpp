// The grids of a run, the blocks that are resident, and the occupancy limits that they must meet.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/state/grid.hpp"

namespace ring::sim {

class Residency {
 public:
  explicit Residency(const DeviceLimits& limits) : limits_(limits) {}
  Residency(const Residency&) = delete;
  ~Residency();

  /// Returns a grid without clocks. Throws Error if a GPU would refuse the launch.
  Grid make_grid(const Launch& launch, LoadedModule& module) const;
  Grid& add_grid(Grid grid);
  /// Makes the block with the linear `block_index` resident. Requires has_capacity_for(grid).
  Block& add_block(Grid& grid, std::uint64_t block_index);
  void remove_block(Block& block);

  bool has_capacity_for(const Grid& grid) const {
    return occupancy_ + get_block_occupancy(grid) <= kFullOccupancy;
  }
  /// The grids that have blocks left to start, in launch order.
  const std::vector<Grid*>& get_pending_grids() const { return pending_grids_; }
  const std::vector<std::unique_ptr<Block>>& get_blocks() const { return blocks_; }
  std::vector<Block*> get_blocks_by_id() const;
  std::uint64_t get_thread_count() const { return thread_count_; }
  std::uint64_t get_peak_thread_count() const { return peak_thread_count_; }
  std::deque<Grid>& get_grids() { return grids_; }
  const std::deque<Grid>& get_grids() const { return grids_; }
  const Grid& get_grid(ThreadId thread) const { return grids_[get_launch_index(thread)]; }
  std::size_t get_launch_index(ThreadId thread) const;

 private:
  /// Occupancy is a fixed-point fraction of the device.
  static constexpr std::uint64_t kFullOccupancy = std::uint64_t{1} << 48;

  static std::uint64_t get_block_occupancy(const Grid& grid) {
    return kFullOccupancy / grid.capacity;
  }
  std::uint64_t compute_capacity(const Launch& launch, std::size_t static_shared_bytes) const;

  DeviceLimits limits_;
  std::deque<Grid> grids_;
  std::vector<Grid*> pending_grids_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::uint64_t occupancy_ = 0;
  std::uint64_t thread_count_ = 0;
  std::uint64_t peak_thread_count_ = 0;
};

/// The number of blocks that fit on one multiprocessor.
unsigned compute_occupancy(const DeviceLimits& limits, std::uint64_t thread_count,
                           std::size_t shared_bytes);
[[noreturn]] void throw_launch_error(const Launch& launch, const std::string& reason);

}  // namespace ring::sim
