// The counts of what a run has executed. The frequent ones count down to the next slow path.
#pragma once

#include <cstdint>
#include <utility>

namespace ring::sim {

/// The number of checked plain accesses until the running thread must enter the simulator.
class AccessBudget {
 public:
  static constexpr unsigned kDefaultSize = 1 << 17;

  /// With `is_traced`, accesses are granted singly, so that each takes the slow path.
  explicit AccessBudget(bool is_traced) : is_traced_(is_traced) { reset_budget(); }

  /// Counts an access. Returns true if it must take the slow path.
  bool consume_access() { return --remaining_ == 0; }
  /// On the slow path, grants one more access of a traced run. Returns false if the budget is
  /// exhausted.
  bool consume_traced_access() {
    if (withheld_ == 0) return false;
    --withheld_;
    remaining_ = 1;
    return true;
  }
  /// Makes the accesses until end_slow_path, or until the budget is reset, take the slow path.
  void force_slow_path() { withheld_ += std::exchange(remaining_, 1) - 1; }
  void end_slow_path() {
    if (!is_traced_) remaining_ += std::exchange(withheld_, 0);
  }
  void reset_budget(unsigned size = kDefaultSize) {
    granted_ = get_access_count() + size;
    remaining_ = is_traced_ ? 1 : size;
    withheld_ = size - remaining_;
  }

  std::uint64_t get_access_count() const { return granted_ - remaining_ - withheld_; }
  std::uint64_t get_reset_count() const { return granted_ / kDefaultSize; }

 private:
  unsigned remaining_ = 0;
  unsigned withheld_ = 0;
  std::uint64_t granted_ = 0;
  bool is_traced_;
};

struct Counters {
  std::uint64_t get_step_count() const { return slice_end_step - slice_steps_left; }
  /// Steps and checked plain accesses.
  std::uint64_t get_work() const { return get_step_count() + access_budget.get_access_count(); }

  AccessBudget access_budget;
  int slice_steps_left = 0;
  std::uint64_t slice_end_step = 0;
  std::uint64_t progress_event_count = 0;  // thread exits and host calls
  std::uint64_t value_change_count = 0;    // strong writes that changed a value
  std::uint64_t failed_poll_count = 0;     // strong reads that found the spin word unchanged
  unsigned stuck_thread_count = 0;
};

}  // namespace ring::sim
