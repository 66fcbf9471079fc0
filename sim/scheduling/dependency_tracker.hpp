// The dependence relation of partial-order reduction: which steps of a run are ordered, and which
// pairs could be reversed to give a different result.
//
// Plain accesses are excluded. Either strong accesses and barriers order them in all equivalent
// runs, or the race checker reports them in each.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include <ringsim/host/observer.hpp>

namespace ring::sim {

/// The locations that a step accessed, identified by name, since addresses can differ between runs.
struct Footprint {
  struct LocationAccess {
    std::size_t name = 0;  // a hash, so two locations may collide
    bool writes = false;
    bool operator==(const LocationAccess&) const = default;
  };

  bool conflicts_with(const Footprint& other) const;
  void add(const Footprint& other);

  std::vector<LocationAccess> accesses;
  bool conflicts_with_all = false;
};

class DependencyTracker {
 public:
  /// `ready` is sorted, here and below.
  void begin_step(ThreadId thread, std::span<const ThreadId> ready);
  void record_event(const Event& event, const Symbolizer& names);
  /// The running thread is at __activemask(), so the order of its warp's lanes matters.
  void record_activemask();
  /// Returns the earlier steps that this one races with: they conflict, and nothing else orders
  /// them.
  std::vector<std::size_t> end_step(std::span<const ThreadId> ready);

  /// Of the step that ended last, as are the three below.
  const Footprint& get_footprint() const { return footprint_; }
  /// The threads that could start a run from `earlier` in which this step comes before that one.
  std::vector<ThreadId> compute_initials(std::size_t earlier) const;
  /// This step's thread, and then those of the steps after `earlier` that it had to wait for.
  std::vector<ThreadId> get_causes(std::size_t earlier) const;
  /// Whether it ended at a barrier or collective, even if it was the last to arrive.
  bool has_waited() const { return threads_[running_].wait != Wait::nothing; }

  std::size_t get_thread_count() const { return threads_.size(); }

 private:
  /// For each thread, one more than the number of its last step that happens before.
  using Clock = std::vector<std::uint32_t>;
  enum class Wait { start, nothing, barrier, grid_barrier, warp, write, launch };

  struct Thread {
    ThreadId id = kHost;
    ThreadId block = kHost;
    unsigned launch = 0;
    Wait wait = Wait::start;
    Clock clock;
  };
  struct Step {
    std::size_t thread = 0;
    Clock clock;
  };
  struct Location {
    std::size_t name = 0;
    std::vector<std::size_t> write;  // the last, if any
    std::vector<std::size_t> reads;  // since then
  };

  std::size_t get_thread_index(ThreadId id);
  bool happens_before(std::size_t step, const Clock& clock) const;
  void record_access(Location& location, bool writes);
  void record_memory_access(const Event& event, const Symbolizer& names);
  void record_warp_access();
  std::vector<std::size_t> collect_woken(std::span<const ThreadId> ready);
  std::vector<std::size_t> order_after_conflicts();
  void order_after_wakers(std::span<const std::size_t> woken);

  std::vector<Thread> threads_;
  std::unordered_map<ThreadId, std::size_t> indices_;
  std::vector<Step> steps_;
  std::unordered_map<std::uintptr_t, Location> words_;
  std::unordered_map<ThreadId, Location> activemask_warps_;
  Location fences_{1};
  std::vector<std::size_t> last_global_;  // the last step that conflicts with all others, if any

  // The current step.
  std::size_t running_ = 0;
  std::vector<ThreadId> ready_;
  std::vector<std::size_t> conflicting_;
  Footprint footprint_;
  bool wrote_ = false;
};

}  // namespace ring::sim
