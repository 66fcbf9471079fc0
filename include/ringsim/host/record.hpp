// The findings, output and cost of a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ringsim/host/finding.hpp>

namespace ring {

/// The GPU backend sets only `output`.
struct RunRecord {
  std::vector<Finding> findings;
  std::vector<Site> undefined_shuffles;  // one for each line that fetched an undefined value
  /// Copies of uninitialized memory, and declarations of locals that may be read uninitialized.
  std::vector<Site> uninitialized_sources;
  std::vector<std::string> stale_reads;  // notes on the latest stale reads and reordered writes
  std::string output;                    // printf output of device code
  bool is_schedule_independent = false;  // every schedule would give the same results
  std::uint64_t steps = 0;
  std::uint64_t work = 0;  // weighted sum of steps and checked accesses
};

}  // namespace ring
