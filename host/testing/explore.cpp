// A C++ function as a Workload.
#include <algorithm>

#include <ringsim/host/device.hpp>
#include <ringsim/host/explore.hpp>

#include "host/explore/explorer.hpp"
#include "host/report/format.hpp"

namespace ring {
namespace {

class FunctionWorkload final : public Workload {
 public:
  FunctionWorkload(const std::function<void(Device&)>& body, std::string_view name)
      : body_(body), name_(name) {}

  std::string get_name() const override { return name_; }

  /// The outcome lists no undefined values, because the Device itself tests their effect.
  RunOutcome run(const RunOptions& options) const override {
    Device device = options.uses_gpu ? gpu() : simulator(options.simulator);
    RunOutcome outcome;
    try {
      body_(device);
      if (!device.has_failed()) device.finish();
    } catch (const Inconclusive& failure) {
      outcome = {Verdict::inconclusive, failure.findings()};
    } catch (const Failure& failure) {
      outcome = {Verdict::fail, failure.findings()};
      finish_after_failure(device);
    }
    RunRecord record = device.record();
    if (options.simulator.keep_going) merge_findings(std::move(record.findings), outcome);
    outcome.uninitialized_sources = std::move(record.uninitialized_sources);
    outcome.output = std::move(record.output);
    outcome.statistics = {.step_count = record.steps,
                          .work = record.work,
                          .is_schedule_independent = record.is_schedule_independent};
    return outcome;
  }

 private:
  /// The destructor of the device would otherwise throw a second Failure.
  static void finish_after_failure(Device& device) {
    try {
      if (!device.has_failed()) device.finish();
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the first failure is reported
    }
  }

  /// Prepends the findings after which the run continued.
  static void merge_findings(std::vector<Finding> recovered, RunOutcome& outcome) {
    if (recovered.empty()) return;
    if (outcome.verdict == Verdict::inconclusive) outcome.findings.clear();
    std::erase_if(recovered, [&](const Finding& finding) {
      return std::ranges::any_of(outcome.findings, std::bind_front(is_same_finding, finding));
    });
    outcome.findings.insert_range(outcome.findings.begin(), recovered);
    outcome.verdict = Verdict::fail;
  }

  const std::function<void(Device&)>& body_;
  std::string name_;
};

template <class Base>
class ReportException final : public Base {
 public:
  ReportException(const std::vector<Finding>& findings, const std::string& report)
      : Base(findings), report_(report) {}
  const char* what() const noexcept override { return report_.what(); }

 private:
  std::runtime_error report_;  // a string with a non-throwing copy constructor
};

std::string format_replay_note(const ExplorationOptions& options, std::uint64_t seed) {
  if (options.strategy.empty()) return std::format("Replay: ring::simulator({})", seed);
  return std::format(R"(Replay: {{.seed = {}, .strategy = "{}"}})", seed, options.strategy);
}

}  // namespace

struct ExplorationResult::Implementation : Report {};

ExplorationResult explore_schedules(const ExplorationOptions& options,
                                    const std::function<void(Device&)>& body,
                                    std::string_view name) {
  Exploration exploration = explore(FunctionWorkload(body, name), options);
  Report& report = exploration.report;
  if (!report.findings.empty() && report.seed && !options.exhaustive && options.replay.empty())
    report.notes.push_back(format_replay_note(options, *report.seed));
  if (exploration.has_saved_schedule)
    report.notes.push_back(
        std::format("Saved the schedule as {}.", options.save_schedule.string()));
  return ExplorationResult(
      std::make_shared<const ExplorationResult::Implementation>(std::move(report)));
}

bool ExplorationResult::has_passed() const { return report_->verdict == Verdict::pass; }

std::uint64_t ExplorationResult::get_schedule_count() const { return report_->schedule_count; }

const std::vector<Finding>& ExplorationResult::get_findings() const { return report_->findings; }

std::string ExplorationResult::format_report(std::string_view format_name) const {
  return get_report_format(format_name).format({static_cast<const Report*>(report_.get()), 1}, {});
}

void ExplorationResult::require_pass() const {
  if (has_passed()) return;
  if (report_->verdict == Verdict::fail)
    throw ReportException<Failure>(report_->findings, format_report());
  throw ReportException<Inconclusive>(report_->findings, format_report());
}

}  // namespace ring
