// Runs between time slices: keeps the run fair, detects hangs, and enforces the limits on work.
#pragma once

#include <cstdint>

namespace ring::sim {

struct Engine;

/// The points at which it acts depend only on the order of steps, not on how they are divided into
/// time slices. So a recorded schedule replays exactly.
class ProgressMonitor {
 public:
  explicit ProgressMonitor(Engine& engine) : engine_(engine) {}

  /// Whether ensure_progress must run before the next time slice.
  bool is_due() const;
  std::uint64_t get_steps_until_due() const;
  /// Runs on the host's stack. It either ends the run or returns with some thread ready.
  void ensure_progress();

 private:
  bool is_periodic_check_due() const;
  void run_periodic_check();
  void enforce_limits() const;
  /// Wakes every parked thread and resolves pending __activemask() calls. Reports a hang if the
  /// device state repeats within `max_rounds`.
  void wake_all_and_detect_hang(std::uint64_t spin_threshold, std::uint64_t max_rounds);

  Engine& engine_;
  std::uint64_t next_check_step_ = 0;
  std::uint64_t budget_reset_count_at_check_ = 0;
  std::uint64_t change_count_at_check_ = 0;
  std::uint64_t failed_poll_count_at_check_ = 0;
  std::uint64_t failed_poll_count_at_change_ = 0;

  // Reset at each progress event: a thread exit or a host call.
  std::uint64_t progress_event_count_ = 0;
  std::uint64_t work_at_progress_ = 0;
  std::uint64_t change_count_at_progress_ = 0;
  std::uint64_t next_hang_detection_work_ = 0;
  std::uint64_t spin_threshold_ = 0;
};

}  // namespace ring::sim
