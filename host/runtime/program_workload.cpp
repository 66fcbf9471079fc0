#include "host/runtime/program_workload.hpp"

#include <sys/wait.h>

#include <cstring>
#include <format>

#include "host/explore/run_schedule.hpp"
#include "host/runtime/toolchain.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

// The costs of a process and of a call between processes, in units of one checked access. They keep
// the budget for shrinking in proportion to its time.
constexpr std::uint64_t kWorkPerProcess = 20'000;
constexpr std::uint64_t kWorkPerRemoteCall = 40;

Finding describe_exit(int wait_status, const std::optional<Site>& exit_call) {
  if (WIFSIGNALED(wait_status))
    return {FindingKind::crash, std::format("by SIG{}", sigabbrev_np(WTERMSIG(wait_status)))};
  Finding finding{FindingKind::expectation, std::format("of exit status 0: the program returned {}",
                                                        WEXITSTATUS(wait_status))};
  if (exit_call) finding.sites.push_back(*exit_call);
  return finding;
}

}  // namespace

ProgramWorkload::ProgramWorkload(ProgramOptions options, const ProgramInspection& inspection)
    : options_(std::move(options)),
      symbolizer_(inspection.instrumented_files, get_library_directories()) {
  for (const std::filesystem::path& directory : get_library_directories())
    base_request_.library_directories.push_back(directory);
  if (!inspection.unchecked_sources.empty() && !options_.allows_unchecked_code) {
    base_request_.unchecked_code_error = std::format(
        "the host code of {} is not instrumented, so its accesses cannot be checked. Compile it "
        "with ringsim-nvcc, or with the flags that `ringsim-nvcc --host-flags` prints. If it never "
        "accesses memory that kernels use, pass --allow-unchecked",
        join(inspection.unchecked_sources, ", "));
  }
}

ScheduleRequest ProgramWorkload::make_request(const SimulatorOptions& options) const {
  ScheduleRequest request = base_request_;
  request.settings = {.seed = options.seed,
                      .max_steps = options.max_steps,
                      .limits = options.limits,
                      .checks = options.checks,
                      .vary_undefined_values = options.vary_undefined_values,
                      .uninitialized_byte = options.uninitialized_byte,
                      .has_observer = options.observer != nullptr};
  if (options.scheduler) {
    request.settings.target_runnable_thread_count =
        options.scheduler->get_target_runnable_thread_count();
  }
  return request;
}

RunOutcome ProgramWorkload::run(const RunOptions& options) const {
  ScheduleRequest request = make_request(options.simulator);
  if (server_ && server_->is_usable()) {
    request.preloaded_groups = std::move(compiled_groups_);
  } else {
    server_ = std::make_unique<ForkServer>(options_.invocation, symbolizer_);
  }
  ProcessResult process;
  try {
    process = server_->run_schedule(request, options.simulator);
  } catch (...) {
    server_.reset();
    throw;
  }
  compiled_groups_ =
      process.result ? process.result->compiled_groups : std::vector<KernelGroupKey>();
  return make_outcome(std::move(process), options);
}

RunOutcome ProgramWorkload::make_outcome(ProcessResult process, const RunOptions& options) const {
  if (is_stop_requested(options.simulator) && (!process.result || !process.result->error.empty()))
    return {.verdict = Verdict::inconclusive};
  if (!process.result && !WIFSIGNALED(process.wait_status))
    throw Error("the program ended without calling exit(), as after exec(), so it was not checked");
  ScheduleResult result = std::move(process.result).value_or(ScheduleResult{.has_exited = true});
  if (!result.error.empty()) throw Error(result.error_location, result.error);

  RunOutcome& outcome = result.outcome;
  if (options_.remove_suppressed)
    outcome.statistics.used_suppressions = options_.remove_suppressed(outcome.findings);
  if (result.has_exited && process.wait_status != 0)
    outcome.findings.push_back(describe_exit(process.wait_status, result.exit_call));
  if (!outcome.findings.empty()) {
    outcome.verdict = Verdict::fail;
  } else if (!result.thread_states.empty()) {
    outcome.verdict = Verdict::inconclusive;
    outcome.findings = std::move(result.thread_states);
  }
  if (options.simulator.scheduler)
    outcome.statistics.work += kWorkPerProcess + kWorkPerRemoteCall * process.call_count;
  if (options.records_transcript) {
    // The terminator makes outputs of different lengths differ within the shorter one.
    const auto bytes = std::as_bytes(std::span(process.output.c_str(), process.output.size() + 1));
    outcome.transcript.buffers.push_back(
        {"output", get_builtin_type("u8"), {bytes.begin(), bytes.end()}});
  }
  outcome.output = std::move(process.output);
  return std::move(outcome);
}

void ProgramWorkload::debug_seed(const SimulatorOptions& options,
                                 std::vector<std::string> debugger) const {
  ScheduleRequest request = make_request(options);
  request.settings.is_debugged = true;
  ForkServer(options_.invocation, symbolizer_, std::move(debugger)).serve_debugger(request);
}

}  // namespace ring
