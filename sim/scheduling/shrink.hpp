// Reduces a failing schedule to the fewest preemptions and stale reads that still fail.
#pragma once

#include <functional>

#include "sim/scheduling/schedule.hpp"

namespace ring::sim {

struct Trial {
  bool fails = false;  // with the same finding as the original run
  std::uint64_t work = 0;
};
/// Runs the program under a scheduler.
using FailurePredicate = std::function<Trial(const std::shared_ptr<Scheduler>&)>;

/// Both are counts, so the result is the same on any machine.
struct ShrinkBudget {
  std::uint64_t trials = 0;
  std::uint64_t work = 0;
};

struct ShrinkResult {
  Schedule schedule;
  bool is_minimal = false;  // no single deviation can be removed; false if the budget ran out
};

/// `failed` has recorded a run that fails.
ShrinkResult shrink(const Recorder& failed, const FailurePredicate& predicate, ShrinkBudget budget);

}  // namespace ring::sim
