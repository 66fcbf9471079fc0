// A uniform random walk: any ready thread takes the next step. All threads advance at the same
// rate, so it finds bugs that need many threads at one location, and misses those that need a long
// delay.
#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class Random final : public Strategy {
 public:
  explicit Random(std::uint64_t seed) : Strategy(seed) { stale_sixteenths_ = 8; }

 private:
  TimeSlice pick_by_strategy(const SchedulingPoint& point) override { return draw_thread(point); }
};

}  // namespace

std::unique_ptr<Scheduler> make_random(std::uint64_t seed) {
  return std::make_unique<Random>(seed);
}

}  // namespace ring::sim
