// Minimizes a failing case while it has the same finding.
#pragma once

#include <cstdint>

#include "host/explore/explorer.hpp"
#include "host/scenario/fuzz/fuzz_case.hpp"

namespace ring {

struct FailingCase {
  FuzzCase fuzz_case;
  std::uint64_t seed = 0;  // of a schedule on which it fails
};

/// Stops early after a fixed amount of simulated work, or as `options` requires. Counts its runs in
/// `stats`.
FailingCase shrink_case(const FuzzTarget& target, FailingCase failed, const Finding& finding,
                        const ExplorationOptions& options, Report::Stats& stats);

}  // namespace ring
