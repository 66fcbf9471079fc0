// A recorded schedule, as its deviations from the default schedule.
//
// The default schedule runs a thread until it blocks, yields or exits, then runs the next by id,
// and takes option 0 at every choice point. A deviation is located by one thread's own step count,
// so it stays valid when earlier deviations are removed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ringsim/host/scheduler.hpp>

namespace ring::sim {

/// The point after a thread's `steps`-th step. For host and block_order choices, `steps` counts
/// the choices of that kind.
struct ThreadStep {
  ThreadId thread = kHost;
  std::uint32_t steps = 0;
};

struct Deviation {
  enum class Kind {
    preemption,  // another thread runs, though the current one is runnable
    order,       // the current thread is not runnable, and a thread other than the next one runs
    staleness,
    warp_split,
    host,
    write_order,
    block_order,
  };

  bool is_switch() const { return kind <= Kind::order; }

  Kind kind{};
  std::uint64_t step = 0;  // of the whole run
  ThreadStep thread_step;
  std::uint32_t choice = 0;  // a thread id, or the option taken at a choice point
};

struct Schedule {
  std::size_t count(Deviation::Kind kind) const {
    return std::ranges::count(deviations, kind, &Deviation::kind);
  }

  std::uint64_t seed = 0;  // of the undefined values
  unsigned breadth = Scheduler::kDefaultRunnableThreadCount;
  std::vector<Deviation> deviations;
};

}  // namespace ring::sim
