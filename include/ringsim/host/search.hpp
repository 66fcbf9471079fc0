// Search strategies other than the default. See docs/schedules.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/simulator.hpp>

namespace ring {

namespace sim {
class SearchTree;
}  // namespace sim

std::vector<std::string> get_strategy_names();
/// A SimulatorOptions::scheduler for a single run. Throws Error for an unknown `name`.
std::shared_ptr<sim::Scheduler> strategy(std::string_view name, std::uint64_t seed);

enum class Coverage {
  unfinished,
  too_large,     // a run exceeded the limit on threads or steps
  within_bound,  // schedules above the preemption bound were skipped
  complete,
};

/// Enumerates the schedules of a small program, one for each order of its dependent steps.
///
///     for (SimulatorOptions options; search.next(options);) run(ring::simulator(options));
///
/// Each run must execute the same host code, and end before the next call of next().
class ExhaustiveSearch {
 public:
  static constexpr std::size_t kMaxThreadCount = 1025;  // including the host
  static constexpr std::size_t kMaxStepCount = 10000;

  explicit ExhaustiveSearch(std::optional<unsigned> preemptions = std::nullopt);

  /// Sets `options` to run the next schedule, or returns false if there is none.
  bool next(SimulatorOptions& options);
  Coverage coverage() const;

 private:
  std::shared_ptr<sim::SearchTree> tree_;
  bool has_ended_ = false;
};

}  // namespace ring
