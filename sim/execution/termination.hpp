// The ways in which a run ends early. Each throws on the host's stack, whichever stack calls it.
#pragma once

#include <functional>

#include "sim/execution/engine.hpp"

namespace ring::sim {

/// Reports a finding that the running thread cannot continue from, and ends the run.
[[noreturn]] void fail_run(Engine& engine, const std::function<Finding()>& describe);
/// Like stop_run, but first searches for a race that caused the findings.
[[noreturn]] void stop_after_root_cause_search(Engine& engine);
/// Throws Failure with the findings so far, or Inconclusive with the last one.
[[noreturn]] void stop_run(Engine& engine, bool is_inconclusive = false);
/// Throws engine.error.
[[noreturn]] void rethrow_run_error(Engine& engine);

}  // namespace ring::sim
