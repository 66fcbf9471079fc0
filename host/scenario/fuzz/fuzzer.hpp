// `ringsim fuzz`: runs generated cases, and shrinks the first that fails.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "host/explore/explorer.hpp"
#include "host/scenario/run/plan.hpp"

namespace ring {

struct FuzzOptions {
  std::size_t max_message_count = 300;  // in one case
  std::filesystem::path output_file;    // for the shrunk case, as a scenario; may be empty
  std::string replay_command;           // that runs `output_file`
};

/// `options.seed` selects the series of cases, and `options.schedules` is their number.
Report fuzz_scenario(const Plan& plan, ExplorationOptions options, const FuzzOptions& fuzz_options);

}  // namespace ring
