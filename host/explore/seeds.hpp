// The loop over seeds: shards, worker processes, the work budget and the deadline.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "host/explore/explorer.hpp"

namespace ring {

struct SeedRange {
  std::uint64_t get_seed(std::uint64_t index) const { return first_seed + index * stride; }

  std::uint64_t first_seed = 0;
  std::uint64_t stride = 1;
  std::uint64_t count = 0;
  std::optional<std::uint64_t> max_work;  // empty if the user chose `count`
};

/// The seeds of `options.shard`. Throws Error for an invalid shard or schedule count.
SeedRange get_seed_range(const Workload& workload, const ExplorationOptions& options);

/// Runs the seeds in order until one does not pass. If `on_transcript` is set, it receives the
/// transcript of each passing schedule, and no worker process is used.
Exploration explore_seeds(const Workload& workload, const ExplorationOptions& options,
                          const SeedRange& seeds, const SchedulerFactory& make_scheduler = {},
                          const std::function<void(Transcript)>& on_transcript = {});

/// Whether the deadline has passed or the stop flag is set.
bool should_stop(const ExplorationOptions& options);
bool has_timed_out(const ExplorationOptions& options);

void add_statistics(const RunStatistics& statistics, Report::Stats& total);

class Stopwatch {
 public:
  double get_seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ring
