#include "host/scenario/fuzz/fuzzer.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "host/explore/seeds.hpp"
#include "host/scenario/fuzz/case_shrinking.hpp"
#include "host/scenario/run/scenario_workload.hpp"
#include "host/scenario/run/suppression.hpp"
#include "host/system/output_file.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

/// Seed i runs case i of the series, on schedule i.
class FuzzWorkload final : public Workload {
 public:
  FuzzWorkload(const FuzzTarget& target, std::uint64_t series, std::size_t max_message_count)
      : target_(target), series_(series), max_message_count_(max_message_count) {}

  FuzzCase get_case(std::uint64_t index) const {
    return generate_case(target_, series_, index, max_message_count_);
  }

  std::string get_name() const override {
    return ScenarioWorkload(target_.get_base_plan()).get_name();
  }
  ScheduleBudget get_budget() const override {
    return {.max_schedule_count = 5000, .max_work = 4 * ScheduleBudget().max_work};
  }
  RunOutcome run(const RunOptions& options) const override {
    const Plan plan = make_case_plan(target_, get_case(options.simulator.seed));
    RunOutcome outcome = ScenarioWorkload(plan).run(options);
    outcome.statistics.is_schedule_independent = false;  // the input depends on the seed
    return outcome;
  }

 private:
  const FuzzTarget& target_;
  std::uint64_t series_;
  std::size_t max_message_count_;
};

std::string extract_steps(const std::string& scenario_yaml) {
  const std::size_t start = scenario_yaml.rfind("\nsteps:") + 1;
  return scenario_yaml.substr(start, scenario_yaml.size() - start - 1);
}

/// The seed at which a plain run of the case stops.
std::uint64_t find_first_failing_seed(const FuzzTarget& target, const FailingCase& failing,
                                      const ExplorationOptions& options) {
  const Plan plan = make_case_plan(target, failing.fuzz_case);
  const Report report =
      explore_seeds(ScenarioWorkload(plan), options, {.count = failing.seed}).report;
  return report.verdict == Verdict::fail ? report.seed.value_or(0) : failing.seed;
}

void note_changed_capacities(const FuzzTarget& target, const FuzzCase& fuzz_case, Report& report) {
  for (std::size_t i = 0; i < fuzz_case.capacities.size(); ++i) {
    const RingKernelConfig& config = target.get_base_plan().scenario.kernels[i].config;
    if (fuzz_case.capacities[i] == config.queue_capacity) continue;
    report.notes.push_back(std::format("It needs queue_capacity {} for {}, instead of {}.",
                                       fuzz_case.capacities[i], config.id, config.queue_capacity));
  }
}

/// Shrinks and saves the case, and replaces the findings of `report` with those of the result.
void report_failing_case(const FuzzTarget& target, FailingCase failing,
                         const ExplorationOptions& options, const FuzzOptions& fuzz_options,
                         Report& report) {
  const std::uint64_t case_index = failing.seed;
  const std::size_t generated_count = failing.fuzz_case.messages.size();
  if (report.verdict == Verdict::fail) {
    const Stopwatch stopwatch;
    failing =
        shrink_case(target, std::move(failing), report.findings.front(), options, report.stats);
    failing.seed = find_first_failing_seed(target, failing, options);
    report.stats.shrink_seconds = stopwatch.get_seconds();
  }
  const bool saves = !fuzz_options.output_file.empty();
  const std::filesystem::path file =
      saves ? absolute(fuzz_options.output_file) : target.get_base_plan().scenario.file;
  Scenario scenario = make_case_scenario(target, failing.fuzz_case);
  // The work budget could end a plain run before it reaches the seed.
  if (failing.seed > 0)
    scenario.schedules = std::max(ScheduleBudget().max_schedule_count, failing.seed + 1);
  const std::string yaml = format_scenario(scenario, file.parent_path());

  report.notes.push_back(std::format("Case {} sent {}. It shrinks to {}:\n{}", case_index,
                                     format_count(generated_count, "message"),
                                     failing.fuzz_case.messages.size(), extract_steps(yaml)));
  note_changed_capacities(target, failing.fuzz_case, report);
  if (saves) {
    write_output_file(file, "# Found and shrunk by ringsim fuzz.\n" + yaml);
    report.notes.push_back(std::format("Saved as {}.", fuzz_options.output_file.string()));
    report.replay_command = fuzz_options.replay_command;
  } else {
    report.notes.emplace_back("-o FILE saves it as a scenario.");
  }

  // The saved file is run, so that the findings refer to its lines.
  const Plan plan = saves ? make_plan(read_scenario(file), target.get_base_plan())
                          : make_case_plan(target, failing.fuzz_case);
  RunOptions run_options{.simulator = options.simulator};
  run_options.simulator.seed = failing.seed;
  run_options.simulator.stop = nullptr;
  RunOutcome outcome = run_schedule(ScenarioWorkload(plan), run_options);
  if (outcome.verdict != report.verdict) {
    throw Error(plan.scenario.at(0),
                "the case had a different verdict when it was repeated, so the code depends on "
                "something other than the schedule");
  }
  report.findings = std::move(outcome.findings);
  report.output = std::move(outcome.output);
  report.seed = failing.seed;
}

}  // namespace

Report fuzz_scenario(const Plan& plan, ExplorationOptions options,
                     const FuzzOptions& fuzz_options) {
  const FuzzTarget target(plan);
  const FuzzWorkload workload(target, std::exchange(options.seed, {}).value_or(0),
                              fuzz_options.max_message_count);
  Exploration exploration = explore_seeds(workload, options, get_seed_range(workload, options));
  if (options.simulator.checks) warn_of_unused_suppressions(plan.scenario, exploration);
  Report report = std::move(exploration.report);
  report.kernels.clear();
  report.output.clear();

  if (report.verdict == Verdict::pass) {
    report.notes.push_back(std::format("Sent {} in {}.",
                                       format_count(report.stats.messages, "message"),
                                       format_count(report.schedule_count, "generated case")));
  } else if (report.verdict == Verdict::fail || !should_stop(options)) {
    const std::uint64_t seed = report.seed.value_or(0);
    report_failing_case(target, {workload.get_case(seed), seed}, options, fuzz_options, report);
  }
  return report;
}

}  // namespace ring
