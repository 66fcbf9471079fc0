#include "host/scenario/gpu/diff.hpp"

#include <algorithm>
#include <format>

#include "host/scenario/run/scenario_workload.hpp"

namespace ring {
namespace {

constexpr ScenarioOptions kWithoutExpectations{.checks_expectations = false};

/// The GPU backend zeroes uninitialized buffers. With the same in the simulator, elements that are
/// never written compare equal.
Plan zero_uninitialized_buffers(Plan plan) {
  for (Plan::Buffer& buffer : plan.buffers) buffer.options.zeroed |= buffer.contents.empty();
  return plan;
}

/// Adds the text of the request, and the step that sent it.
void add_request_site(const Plan& plan, std::size_t kernel, std::uint64_t request,
                      Finding& finding) {
  const std::optional<Plan::MessageOrigin> origin = plan.find_message(kernel, request);
  if (!origin) return;
  finding.notes.push_back(
      std::format("Message {} is {}.", request + 1,
                  format_value(*plan.kernels[kernel].request_lengths.get_used_type(origin->bytes),
                               origin->bytes)));
  const SourceLine where = plan.get_step_line(origin->step);
  if (where.line != 0)
    finding.sites.push_back({Site::Operation::sent, Site::Thread::make_host(), where});
}

void add_mismatch_sites(const Plan& plan, const Mismatch& mismatch, Finding& finding) {
  if (mismatch.part == Mismatch::Part::buffer) {
    finding.sites = {{.where = plan.scenario.at(plan.scenario.buffers[mismatch.index].line)}};
    return;
  }
  const AnyHandler& handler = plan.kernels[mismatch.index].handler;
  if (mismatch.request) add_request_site(plan, mismatch.index, *mismatch.request, finding);
  finding.sites.push_back(
      {Site::Operation::handled, Site::Thread::make_kernel(handler.config.id), handler.where});
}

}  // namespace

GpuRun record_on_gpu(const Plan& plan) {
  return run_on_gpu(ScenarioWorkload(plan, kWithoutExpectations), {.records_transcript = true});
}

RunOutcome record_in_simulator(const Plan& plan, std::uint64_t seed) {
  return run_schedule(ScenarioWorkload(zero_uninitialized_buffers(plan), kWithoutExpectations),
                      {.simulator = {.seed = seed}, .records_transcript = true});
}

TranscriptTolerances get_tolerances(const Plan& plan, double min_tolerance) {
  TranscriptTolerances tolerances;
  for (const KernelSpec& kernel : plan.scenario.kernels)
    tolerances.replies.push_back({min_tolerance, kernel.ignore});
  tolerances.states = tolerances.replies;
  tolerances.buffers.assign(plan.buffers.size(), {min_tolerance});
  const auto raise_tolerance = [](Leeway& options, double tolerance) {
    options.tolerance = std::max(options.tolerance, tolerance);
  };
  for (const Plan::Step& step : plan.steps) {
    if (const auto* receive = std::get_if<Plan::Receive>(&step)) {
      raise_tolerance(tolerances.replies[receive->kernel], receive->tolerance);
      raise_tolerance(tolerances.states[receive->kernel], receive->tolerance);
    } else if (const auto* kernel = std::get_if<Plan::KernelCheck>(&step)) {
      raise_tolerance(tolerances.states[kernel->kernel], kernel->tolerance);
    } else if (const auto* buffer = std::get_if<Plan::BufferCheck>(&step)) {
      raise_tolerance(tolerances.buffers[buffer->buffer], buffer->tolerance);
    }
  }
  return tolerances;
}

Report diff_scenario(const Plan& plan, const GpuRun& gpu_run,
                     const TranscriptTolerances& tolerances, const ExplorationOptions& options) {
  return compare_with_gpu(ScenarioWorkload(zero_uninitialized_buffers(plan), kWithoutExpectations),
                          gpu_run, tolerances, options,
                          std::bind_front(add_mismatch_sites, std::cref(plan)));
}

}  // namespace ring
