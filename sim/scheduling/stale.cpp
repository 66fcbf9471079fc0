// Favours stale reads. A read can be stale only after the write that it misses has executed, so
// slices have several steps, which lets writers run ahead of readers.
#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class Stale final : public Strategy {
 public:
  // Some reads return the newest value, because the usual bug needs a new flag with old data.
  explicit Stale(std::uint64_t seed) : Strategy(seed) {
    stale_sixteenths_ = 8 + rng_.draw_uniform(7);
  }

 private:
  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    return draw_thread(point, 1 + rng_.draw_uniform(max_slice_length_));
  }

  unsigned max_slice_length_ = 4U << rng_.draw_uniform(5);
};

}  // namespace

std::unique_ptr<Scheduler> make_stale(std::uint64_t seed) { return std::make_unique<Stale>(seed); }

}  // namespace ring::sim
