// Starves a warp, a block or the host. During a starvation interval the victim runs only when no
// other thread can, or after many failed polls. Intervals begin and end at random steps.
#include "sim/scheduling/strategy.hpp"

namespace ring::sim {
namespace {

class Starve final : public Strategy {
 public:
  Starve(std::uint64_t seed, Victim victim) : Strategy(seed), victim_(victim) {}

 private:
  TimeSlice pick_by_strategy(const SchedulingPoint& point) override {
    if (point.step >= next_change_) toggle_starvation(point);
    const unsigned steps = 1 + rng_.draw_uniform(max_slice_length_);
    if (warps_ == 0) return draw_thread(point, steps);

    const std::size_t count = point.ready.size();
    std::size_t position = rng_.draw_uniform(count);
    if (get_eligible_warps(*point.ready[position]) == 0) position = (position + 1) % count;
    const ReadyBlock& block = *point.ready[position];
    yield_count_ += point.yielding;
    if (get_eligible_warps(block) == 0 || yield_count_ > yield_limit_) {
      yield_count_ = 0;
      return draw_thread(point);
    }
    // A longer slice in the victim's block could reach the victim.
    return draw_thread(block, get_eligible_warps(block), block.first == block_ ? 1 : steps);
  }

  std::uint32_t get_eligible_warps(const ReadyBlock& block) const {
    return block.first == block_ ? block.warps & ~warps_ : block.warps;
  }

  void toggle_starvation(const SchedulingPoint& point) {
    if (warps_ != 0) {
      warps_ = 0;
      next_change_ = point.step + rng_.draw_log_uniform(8);
      return;
    }
    const TimeSlice slice = draw_thread(point);
    block_ = victim_ == Victim::host ? kHost : slice.block->first;
    warps_ = victim_ == Victim::warp ? 1U << slice.index / kWarpSize : ~0U;
    next_change_ = point.step + 8 * rng_.draw_log_uniform(11);
  }

  Victim victim_;
  unsigned max_slice_length_ = 1U << rng_.draw_uniform(6);
  unsigned yield_limit_ = 8 * rng_.draw_log_uniform(7);
  std::uint64_t next_change_ = rng_.draw_log_uniform(8) - 1;
  ThreadId block_ = kHost;   // the victim's
  std::uint32_t warps_ = 0;  // its starved warps; none between intervals
  unsigned yield_count_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_starve(std::uint64_t seed, Victim victim) {
  return std::make_unique<Starve>(seed, victim);
}

}  // namespace ring::sim
