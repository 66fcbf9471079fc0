// Starts and ends grids and blocks.
//
// Blocks start lazily: only until enough threads are runnable, or when the resident ones may be
// waiting for them. That keeps the working set of a large grid small.
#pragma once

#include <cstdint>

#include "sim/state/grid.hpp"

namespace ring::sim {

struct Engine;

class BlockDispatcher {
 public:
  explicit BlockDispatcher(Engine& engine);

  /// Throws Error if a GPU would refuse the launch.
  void launch_grid(const Launch& launch, LoadedModule& module);
  /// The part of launch_grid that follows the creation of the grid's clocks.
  Grid& start_grid(Grid candidate);
  /// For a grid that has ended.
  static void release_grid_storage(Grid& grid);
  /// Blocks the host until `grid` has ended, which orders all its accesses before the host's next.
  void join_grid(Grid& grid);
  /// Lets device threads run, and returns whether `grid` is still running. If it is, its end wakes
  /// a parked host.
  bool poll_grid(const Grid& grid);
  bool has_polled_grids() const { return !polled_grids_.empty(); }
  bool has_polled_grid_ended() const;
  /// Requires Residency::has_capacity_for(grid).
  void start_block(Grid& grid);
  void end_block(Block& block);

  bool can_start_block() const { return find_startable_grid() != nullptr; }
  bool needs_more_blocks() const;
  /// Whether the runnable threads have polled so long that they may wait for an unstarted block.
  bool is_polling_for_pending_blocks() const;
  /// Starts blocks while needs_more_blocks().
  void start_blocks();
  /// Starts as many blocks as are resident, if they fit.
  void double_resident_blocks();

 private:
  Grid* find_startable_grid(bool requires_no_resident_block = false) const;
  std::uint64_t choose_block_index(Grid& grid);

  Engine& engine_;
  unsigned target_runnable_thread_count_;
  std::uint64_t failed_poll_count_at_start_ = 0;
  const Grid* joined_grid_ = nullptr;      // that the host waits for
  std::vector<const Grid*> polled_grids_;  // for which poll_grid last returned true
};

}  // namespace ring::sim
