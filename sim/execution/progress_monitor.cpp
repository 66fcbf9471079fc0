#include "sim/execution/progress_monitor.hpp"

#include <algorithm>
#include <format>
#include <limits>

#include "sim/diagnostics/waits.hpp"
#include "sim/execution/livelock_detector.hpp"
#include "sim/execution/termination.hpp"
#include "sim/execution/warps.hpp"

namespace ring::sim {
namespace {

constexpr std::uint64_t kCheckIntervalSteps = 1 << 16;
constexpr std::uint64_t kCheckIntervalBudgetResets = 16;

// Without max_steps, a run is inconclusive once it exceeds one of these since the last progress
// event. A strong write that changes a value also restarts the count of failed polls.
constexpr std::uint64_t kMaxFailedPolls = 20'000'000;
constexpr std::uint64_t kMaxChanges = 30'000'000;
constexpr std::uint64_t kMaxChangesPerThread = 10'000;
constexpr std::uint64_t kMaxWork = 2'000'000'000;

/// Enough rounds to detect the period of a polling loop with a capped back-off.
constexpr std::uint64_t kPollingLoopRounds = 96;

constexpr LogicalTime kMaxLogicalTime = std::numeric_limits<LogicalTime>::max() - (1 << 24);

[[noreturn]] void stop_as_inconclusive(Engine& engine, const std::string& reason) {
  engine.findings.report([&] { return describe_waits(engine.context, reason); });
  stop_run(engine, true);
}

}  // namespace

bool ProgressMonitor::is_periodic_check_due() const {
  const Counters& counters = engine_.device.counters;
  return counters.get_step_count() >= next_check_step_ ||
         counters.access_budget.get_reset_count() >
             budget_reset_count_at_check_ + kCheckIntervalBudgetResets;
}

bool ProgressMonitor::is_due() const {
  const BlockDispatcher& blocks = engine_.block_dispatcher;
  return !engine_.dispatcher.has_ready_threads() || is_periodic_check_due() ||
         (engine_.program && engine_.program->has_ended_grids) ||
         (!engine_.device.residency.get_pending_grids().empty() &&
          (blocks.needs_more_blocks() || blocks.is_polling_for_pending_blocks()));
}

std::uint64_t ProgressMonitor::get_steps_until_due() const {
  const std::uint64_t step_count = engine_.device.counters.get_step_count();
  return std::max(next_check_step_, step_count + 1) - step_count;
}

void ProgressMonitor::ensure_progress() {
  BlockDispatcher& blocks = engine_.block_dispatcher;
  ProgramHooks* const program = engine_.program;
  const auto start_work = [&] {
    if (program) program->complete_ended_grids();
    blocks.start_blocks();
  };
  if (program) program->complete_ended_grids();
  if (blocks.is_polling_for_pending_blocks()) blocks.double_resident_blocks();
  if (is_periodic_check_due()) run_periodic_check();
  for (start_work(); !engine_.dispatcher.has_ready_threads(); start_work()) {
    if (engine_.parking_lot.wake_deferred_waiters()) continue;
    if (program && program->skip_to_next_deadline()) continue;
    // Parked threads may be making progress through plain memory. Each time that no hang is found,
    // they poll twice as long before they are parked again.
    spin_threshold_ = std::min<std::uint64_t>(2 * spin_threshold_ + 8, 1 << 24);
    wake_all_and_detect_hang(spin_threshold_, kPollingLoopRounds + 4 * spin_threshold_);
  }
}

void ProgressMonitor::run_periodic_check() {
  const DeviceState& device = engine_.device;
  const Counters& counters = device.counters;
  if (engine_.program) {
    const std::uint64_t failed_poll_count =
        counters.failed_poll_count -
        std::exchange(failed_poll_count_at_check_, counters.failed_poll_count);
    engine_.program->on_periodic_check(counters.progress_event_count == progress_event_count_ &&
                                       counters.value_change_count == change_count_at_check_ &&
                                       failed_poll_count > kCheckIntervalSteps / 16);
  }
  if (counters.progress_event_count != progress_event_count_) {
    progress_event_count_ = counters.progress_event_count;
    work_at_progress_ = counters.get_work();
    change_count_at_progress_ = counters.value_change_count;
    failed_poll_count_at_change_ = counters.failed_poll_count;
    next_hang_detection_work_ = spin_threshold_ = 0;
  }
  if (std::exchange(change_count_at_check_, counters.value_change_count) !=
      counters.value_change_count)
    failed_poll_count_at_change_ = counters.failed_poll_count;
  enforce_limits();
  engine_.parking_lot.wake_deferred_waiters();

  // A round of the livelock detector costs about twenty steps for each thread. These factors keep
  // its share of the run time small.
  const std::uint64_t work = counters.get_work() - work_at_progress_;
  if (work >= std::max({next_hang_detection_work_, kCheckIntervalSteps,
                        2048 * device.residency.get_thread_count()})) {
    next_hang_detection_work_ = 2 * work;
    engine_.block_dispatcher.double_resident_blocks();
    const bool is_polling = counters.failed_poll_count != failed_poll_count_at_change_;
    wake_all_and_detect_hang(work / (1024 * (engine_.parking_lot.get_parked_count() + 1)),
                             (is_polling ? kPollingLoopRounds : 8) +
                                 work / (1024 * (device.residency.get_thread_count() + 1)));
  }
  budget_reset_count_at_check_ = counters.access_budget.get_reset_count();
  next_check_step_ = counters.get_step_count() + kCheckIntervalSteps;
  if (device.options.max_steps != 0)
    next_check_step_ = std::min(next_check_step_, device.options.max_steps);
}

void ProgressMonitor::enforce_limits() const {
  const DeviceState& device = engine_.device;
  const Counters& counters = device.counters;
  if (device.options.stop && device.options.stop->load())
    stop_as_inconclusive(engine_, "was not ruled out before the run was interrupted");
  if (engine_.model.causality.get_time() > kMaxLogicalTime)
    stop_as_inconclusive(
        engine_,
        "was not ruled out within the limit of 2^32 barriers and releases in one schedule");
  const bool is_at_limit =
      device.options.max_steps != 0
          ? counters.get_step_count() >= device.options.max_steps
          : counters.get_work() - work_at_progress_ > kMaxWork ||
                counters.value_change_count - change_count_at_progress_ >
                    std::max(kMaxChanges,
                             kMaxChangesPerThread * device.residency.get_thread_count()) ||
                counters.failed_poll_count - failed_poll_count_at_change_ > kMaxFailedPolls;
  if (is_at_limit)
    stop_as_inconclusive(engine_, std::format("was not ruled out within the limit of {} steps",
                                              counters.get_step_count()));
}

void ProgressMonitor::wake_all_and_detect_hang(std::uint64_t spin_threshold,
                                               std::uint64_t max_rounds) {
  for (const auto& block : engine_.device.residency.get_blocks())
    for (unsigned warp = 0; warp < block->warp_count; ++warp)
      resolve_convergence_groups(engine_, *block, warp);
  engine_.parking_lot.wake_all(spin_threshold);
  if (engine_.device.host.warps == 0 && !engine_.block_dispatcher.can_start_block() &&
      !(engine_.program && engine_.program->can_host_continue()) &&
      detect_state_cycle(engine_, max_rounds))
    fail_run(engine_, [&] { return describe_hang(engine_.context); });
}

}  // namespace ring::sim
