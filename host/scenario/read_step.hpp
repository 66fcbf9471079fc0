// Reads one entry of a scenario's `steps`.
#pragma once

#include "host/scenario/scenario.hpp"
#include "host/scenario/section.hpp"

namespace ring {

/// `scenario.source` must already be set.
Step read_step(const Section& top, const Value& value, const Scenario& scenario);

/// Returns the section's `source`, or else the scenario's. Sets `line` to the line of that key.
std::filesystem::path read_source(const Section& section, const Scenario& scenario, unsigned& line);

}  // namespace ring
