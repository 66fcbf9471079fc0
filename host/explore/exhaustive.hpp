// --exhaustive: a search of every schedule, instead of a loop over seeds.
#pragma once

#include <string>

#include "host/explore/explorer.hpp"
#include "sim/scheduling/schedule.hpp"

namespace ring {

struct ExhaustiveRun {
  /// The first schedule that did not pass, or else the default schedule.
  sim::Schedule schedule;
  bool has_failed = false;
  bool is_complete = false;
  bool has_timed_out = false;
  std::string summary;  // a sentence that states the coverage
  std::uint64_t schedule_count = 0;
  Report::Stats stats;
};

ExhaustiveRun search_exhaustively(const Workload& workload, const ExplorationOptions& options);

/// Extends `report`, which describes `run.schedule`, to the whole search. It passes only if the
/// search was complete.
void merge_exhaustive_run(const ExhaustiveRun& run, Report& report);

}  // namespace ring
