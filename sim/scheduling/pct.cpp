// Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
//
// The ready thread of highest priority runs, and at a few random change points the running thread
// gets the lowest priority. The paper assumes a known run length. Here the seed draws an estimate,
// and new change points are drawn each time that many steps have passed. A thread that yields is
// demoted too, or its spin loop would never end.
#include <deque>

#include "sim/scheduling/priority_order.hpp"
#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class Pct final : public Strategy {
 public:
  explicit Pct(std::uint64_t seed) : Strategy(seed) {}

 private:
  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    if (point.yielding) {
      if (const std::optional<DelayedThread> delayed = priorities_.delay_last_thread(point))
        yielded_.push_back(*delayed);
    } else if (is_change_point()) {
      if (const std::optional<DelayedThread> delayed = priorities_.delay_last_thread(point))
        demoted_.insert(demoted_.begin() + rng_.draw_uniform(demoted_.size() + 1), *delayed);
    }
    if (const std::optional<TimeSlice> slice = priorities_.pick_highest(point)) return *slice;

    // Polling threads may wait for each other, so they retry before a demoted thread runs.
    while (!yielded_.empty() || !demoted_.empty()) {
      const bool poller =
          demoted_.empty() || (!yielded_.empty() && ++retry_count_ % yield_limit_ != 0);
      std::deque<DelayedThread>& queue = poller ? yielded_ : demoted_;
      const std::optional<TimeSlice> slice = priorities_.release(queue.front());
      queue.pop_front();
      if (slice) return *slice;
    }
    return draw_thread(point);
  }

  /// Selection sampling: every set of `change_point_count_` of `run_length_` steps is equally
  /// likely.
  bool is_change_point() {
    if (steps_left_ == 0) {
      steps_left_ = run_length_;
      changes_left_ = change_point_count_;
    }
    if (rng_.draw_uniform(steps_left_--) >= changes_left_) return false;
    --changes_left_;
    return true;
  }

  PriorityOrder priorities_{rng_.next()};
  unsigned change_point_count_ = 1 + rng_.draw_uniform(4);  // the target bug depth, minus one
  unsigned run_length_ = 8 * rng_.draw_log_uniform(8);
  unsigned yield_limit_ = rng_.draw_log_uniform(10);
  unsigned steps_left_ = 0;
  unsigned changes_left_ = 0;
  unsigned retry_count_ = 0;
  std::deque<DelayedThread> yielded_, demoted_;
};

}  // namespace

std::unique_ptr<Scheduler> make_pct(std::uint64_t seed) { return std::make_unique<Pct>(seed); }

}  // namespace ring::sim
