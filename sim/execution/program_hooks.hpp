// The calls from the engine to sim/program, which adds host threads and stream operations to it.
#pragma once

namespace ring::sim {

struct Grid;

class ProgramHooks {
 public:
  /// The dispatcher has selected a host thread. Returns when it has selected the caller's.
  virtual void switch_to_selected_thread() = 0;
  /// Called on a fiber. It must only record `grid`, and set has_ended_grids.
  virtual void on_grid_end(Grid& grid) = 0;
  /// Completes the operations of the recorded grids, and starts their successors.
  virtual void complete_ended_grids() = 0;

  /// `is_device_polling` says that the last interval had many failed polls and no progress.
  virtual void on_periodic_check(bool is_device_polling) = 0;
  /// Wakes the host threads whose deadline has passed.
  virtual void wake_expired_threads() = 0;
  /// Advances the time to the earliest deadline. Returns false if no thread has one.
  virtual bool skip_to_next_deadline() = 0;
  /// Whether a host thread may continue without any change by another thread. It may wake threads.
  virtual bool can_host_continue() = 0;

  bool has_ended_grids = false;

 protected:
  ~ProgramHooks() = default;
};

}  // namespace ring::sim
