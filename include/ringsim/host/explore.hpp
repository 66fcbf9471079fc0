// Runs a function over many schedules, as the command line runs a scenario. See docs/schedules.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/simulator.hpp>

namespace ring {

class Device;

/// Selects the seeds whose distance from the first seed is congruent to `index` modulo `count`.
struct SeedShard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

enum class Shrinking {
  automatic,  // small runs only, with a small budget
  none,       // --no-shrink
  full,       // --shrink
};

/// `activity` is a string literal, such as "schedules". `total` is 0 if it is unknown.
using ProgressCallback =
    std::function<void(const char* activity, std::uint64_t completed, std::uint64_t total)>;

/// A member has the meaning of the command-line option of the same name.
struct ExplorationOptions {
  std::optional<std::uint64_t> seed = {};  // the first seed; without `schedules`, the only one
  std::optional<std::uint64_t> schedules = {};
  unsigned jobs = 1;  // 0: one for each core
  SeedShard shard = {};
  std::string strategy = {};
  bool exhaustive = false;
  std::optional<std::uint64_t> preemptions = {};
  Shrinking shrink = Shrinking::automatic;
  std::filesystem::path save_schedule = {};
  std::filesystem::path replay = {};
  /// No schedule starts after this time. To end a running schedule, also set `simulator.stop`.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  SimulatorOptions simulator = {};  // for every schedule, except for `seed` and `scheduler`
  ProgressCallback on_progress = {};
};

class ExplorationResult {
 public:
  struct Implementation;
  explicit ExplorationResult(std::shared_ptr<const Implementation> report)
      : report_(std::move(report)) {}

  bool has_passed() const;
  std::uint64_t get_schedule_count() const;
  /// The findings of the first schedule that did not pass.
  const std::vector<Finding>& get_findings() const;
  /// `format_name` is a value of --format.
  std::string format_report(std::string_view format_name = "text") const;
  /// Throws Failure, or Inconclusive, with the text report as `what()`, unless has_passed().
  void require_pass() const;

 private:
  std::shared_ptr<const Implementation> report_;
};

/// Calls `body` on a new simulator for each schedule, until one fails. `body` fails a schedule by
/// throwing Failure; other exceptions propagate. It may run in a worker process and several times
/// for one seed, so it must not depend on its earlier calls.
[[nodiscard]] ExplorationResult explore_schedules(const ExplorationOptions& options,
                                                  const std::function<void(Device&)>& body,
                                                  std::string_view name = "test");

}  // namespace ring
