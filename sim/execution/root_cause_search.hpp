// Searches for the race that caused a failure.
//
// A read that executes too early returns a wrong value, which can fail an assertion or produce an
// invalid index before the write that it races with has executed. That race is the finding to
// report.
#pragma once

namespace ring::sim {

struct Engine;

/// Runs the ready device threads for a bounded amount of work, the running thread's block first.
/// It does not consult the scheduler, so it is not part of the schedule. Call it on the host's
/// stack, and then stop the run.
void search_root_cause_race(Engine& engine);

}  // namespace ring::sim
