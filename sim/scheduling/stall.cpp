// Threads run sequentially, and at random steps one is delayed, for one step or for thousands.
//
// A kernel's threads run the same code, so any of hundreds can be the one whose delay exposes a
// bug. Many delays of all lengths test many threads in one schedule, where PCT tests a few.
#include <algorithm>
#include <queue>

#include "sim/scheduling/priority_order.hpp"
#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class Stall final : public Strategy {
 public:
  explicit Stall(std::uint64_t seed) : Strategy(seed) {}

 private:
  struct Stalled {
    std::uint64_t until;
    DelayedThread delayed;
    bool operator<(const Stalled& other) const {
      return until != other.until ? until > other.until : delayed.thread > other.delayed.thread;
    }
  };

  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    ++now_;
    if (point.yielding || rng_.draw_bernoulli(stall_period_)) {
      delay_thread(point, rng_.draw_log_uniform(point.yielding ? std::min(max_delay_bits_, 8U)
                                                               : max_delay_bits_));
    } else if (point.thread_is_ready()) {
      // A thread whose delay has expired preempts the running one, after four steps on average.
      if (!has_expired_delay() || !rng_.draw_bernoulli(4)) return *point.get_continuation();
      delay_thread(point, 1);
    }
    for (;;) {
      if (!has_expired_delay())
        if (const std::optional<TimeSlice> slice = priorities_.pick_highest(point)) return *slice;
      if (stalled_.empty()) return draw_thread(point);
      const Stalled next = stalled_.top();
      stalled_.pop();
      now_ = std::max(now_, next.until);
      if (const std::optional<TimeSlice> slice = priorities_.release(next.delayed)) return *slice;
    }
  }

  void delay_thread(const SchedulingPoint& point, unsigned steps) {
    if (const std::optional<DelayedThread> delayed = priorities_.delay_last_thread(point))
      stalled_.push({now_ + steps, *delayed});
  }

  bool has_expired_delay() const { return !stalled_.empty() && stalled_.top().until <= now_; }

  PriorityOrder priorities_{rng_.next()};
  unsigned stall_period_ = 2U << rng_.draw_uniform(4);
  unsigned max_delay_bits_ = 8 + rng_.draw_uniform(9);
  std::uint64_t now_ = 0;  // counts steps, and skips ahead when every thread is stalled
  std::priority_queue<Stalled> stalled_;
};

}  // namespace

std::unique_ptr<Scheduler> make_stall(std::uint64_t seed) { return std::make_unique<Stall>(seed); }

}  // namespace ring::sim
