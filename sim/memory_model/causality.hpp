// The causality order of the PTX memory model: which accesses happen before a thread's next one.
#pragma once

#include <deque>
#include <span>

#include "sim/state/clocks.hpp"

namespace ring::sim {

class Causality {
 public:
  Causality();
  Causality(const Causality&) = delete;

  LogicalTime get_time() const { return now_; }
  /// Every access with a logical time below this value happens before all future accesses.
  LogicalTime get_global_watermark() const { return global_watermark_; }
  bool is_device_idle() const { return running_grid_count_ == 0; }
  /// The host is the only thread of this grid.
  GridClocks& get_host_grid() { return grids_.front(); }
  void set_host(const Actor& host) { host_ = host; }

  bool happens_before(Epoch earlier, const Actor& actor) const;
  bool covers(const VectorClock& clock, Epoch epoch) const;
  /// The narrowest scope that includes both threads.
  static Scope get_common_scope(const Actor& actor, ThreadId other);
  const GridClocks& get_grid(ThreadId thread) const;

  /// Returns null if the run has no thread ids left.
  GridClocks* begin_grid(std::uint64_t block_count, unsigned block_size);
  void join_grid(GridClocks& grid);
  /// Like those two, but the caller orders the grid: it sets its clock, and gets one that covers
  /// it.
  GridClocks* add_grid(std::uint64_t block_count, unsigned block_size);
  VectorClock end_grid(GridClocks& grid);
  void raise_global_watermark(LogicalTime time) {
    global_watermark_ = std::max(global_watermark_, time);
  }
  static void begin_block(BlockClocks& block, GridClocks& grid, std::size_t block_index,
                          unsigned size);
  static void end_block(BlockClocks& block);
  static void end_thread(BlockClocks& block, ThreadClocks& thread);

  void complete_block_barrier(BlockClocks& block);
  /// `is_whole_warp` says that `lanes` are all the lanes that the warp started with.
  void complete_warp_barrier(std::span<const Actor> lanes, bool is_whole_warp);
  /// Each block completes a block barrier and arrives. After complete_grid_barrier, each leaves.
  static void arrive_at_grid_barrier(BlockClocks& block) {
    block.grid->pending_clock.join(block.clock);
  }
  void complete_grid_barrier(GridClocks& grid);
  static void leave_grid_barrier(BlockClocks& block) { block.clock.join(block.grid->clock); }

  void apply_fence(const Actor& actor, Order order, Scope scope);
  /// A strong read of `address` observes a write that has `release`.
  static void observe_release(const Actor& actor, const void* address, abi::Mode mode,
                              const Release& release);
  /// An acquire access also acquires what the thread's earlier reads of `address` observed.
  static void acquire_earlier_reads(const Actor& actor, const void* address, Scope scope);
  /// Adds the clocks that a strong write releases to `release`. Call it after taking the write's
  /// epoch.
  void publish_clocks(const Actor& actor, const void* address, Order order, Scope scope,
                      Release& release);

  /// Orders all that `clock` covers before the actor's next access.
  static void acquire_clock(const Actor& actor, const VectorClock& clock);
  /// A clock that covers all that happens before the actor's next access.
  VectorClock take_snapshot(const Actor& actor);

 private:
  static void add_clock_state(const Actor& actor);
  static void merge_thread_clocks(BlockClocks& block);

  LogicalTime now_ = 1;
  LogicalTime global_watermark_ = 1;
  unsigned running_grid_count_ = 0;
  VectorClock device_fence_clock_;  // of the last seq_cst fence at device or system scope
  VectorClock system_fence_clock_;
  std::deque<GridClocks> grids_;  // the host's first, then by thread id
  Actor host_;
};

}  // namespace ring::sim
