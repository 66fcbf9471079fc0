#include "sim/execution/termination.hpp"

#include "sim/execution/root_cause_search.hpp"
#include "sim/execution/warps.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {

void fail_run(Engine& engine, const std::function<Finding()>& describe) {
  if (engine.findings.is_searching_root_cause()) {
    suspend_lane(engine);
    engine.dispatcher.abandon_current_thread();
  }
  engine.findings.report([&] {
    Finding finding = describe();
    engine.findings.add_stale_read_notes(finding);
    return finding;
  });
  if (is_on_device_stack()) suspend_lane(engine);
  stop_after_root_cause_search(engine);
}

void stop_after_root_cause_search(Engine& engine) {
  run_on_host_stack([&] {
    const SimulatorOptions& options = engine.device.options;
    if (!options.checks || options.trap_on_finding || !engine.findings.begin_root_cause_search())
      return;
    engine.dispatcher.end_time_slice();
    search_root_cause_race(engine);
    stop_run(engine);
  });
  stop_run(engine);
}

void stop_run(Engine& engine, bool is_inconclusive) {
  run_on_host_stack([&] {
    engine.error = engine.findings.make_run_error(is_inconclusive);
    rethrow_run_error(engine);
  });
  abort_on_violated_invariant("a stopped run is never resumed");
}

void rethrow_run_error(Engine& engine) {
  run_on_host_stack([&] { std::rethrow_exception(engine.error); });
  abort_on_violated_invariant("a stopped run is never resumed");
}

}  // namespace ring::sim
