#include "host/scenario/run/scenario_workload.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "host/explore/seeds.hpp"
#include "host/scenario/run/checks.hpp"
#include "host/scenario/run/readback.hpp"
#include "host/scenario/run/reply_checker.hpp"
#include "host/scenario/run/request_sender.hpp"
#include "host/scenario/run/suppression.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

/// The maximum number of replies awaited in one call.
constexpr std::uint64_t kReplyBatchSize = 1024;
/// Host copies count as work, so that the budget also limits a small kernel on large buffers.
constexpr std::uint64_t kBytesPerWork = 32;

class ScenarioRun {
 public:
  ScenarioRun(const Plan& plan, Device& device, const RunOptions& options,
              const ScenarioOptions& scenario_options)
      : plan_(plan),
        device_(device),
        options_(options),
        checks_expectations_(scenario_options.checks_expectations),
        senders_(plan.kernels.size()) {
    checkers_.reserve(plan.kernels.size());
    for (std::size_t i = 0; i < plan.kernels.size(); ++i)
      checkers_.emplace_back(plan, i, scenario_options, options.records_transcript);
    if (!options.records_transcript) return;
    for (const Plan::Kernel& kernel : plan.kernels) {
      outcome_.transcript.kernels.push_back({.id = kernel.handler.config.id,
                                             .reply_type = kernel.handler.response,
                                             .state_type = kernel.handler.state});
    }
  }
  ScenarioRun(const ScenarioRun&) = delete;
  ScenarioRun& operator=(const ScenarioRun&) = delete;
  /// The device outlives this object, so the callbacks must be removed.
  ~ScenarioRun() {
    for (const AnyKernel& kernel : kernels_) kernel.on_reply({});
  }

  RunOutcome run() && {
    try {
      start_kernels();
      execute_steps();
      drain_kernels();
    } catch (const Inconclusive& stop) {
      fatal_findings_ = stop.findings();
      is_inconclusive_ = true;
    } catch (const Failure& failure) {
      fatal_findings_ = failure.findings();
    } catch (const Error& error) {
      if (error.where().file == plan_.scenario.file) throw;
      throw Error(plan_.scenario.at(line_), error.what());
    }
    collect_findings();
    collect_kernel_results();
    return std::move(outcome_);
  }

 private:
  void start_kernels() {
    for (const Plan::Unit& unit : plan_.units) device_.load(unit.source);
    for (const Plan::Buffer& buffer : plan_.buffers) {
      line_ = plan_.scenario.buffers[buffers_.size()].line;
      buffers_.push_back(device_.allocate_bytes(buffer.bytes, buffer.options));
      if (!buffer.contents.empty()) buffers_.back().write_bytes(buffer.contents);
      bytes_copied_ += buffer.contents.size();
    }
    for (const Plan::Kernel& kernel : plan_.kernels) {
      line_ = plan_.scenario.kernels[kernels_.size()].line;
      kernels_.push_back(
          device_.start_any(kernel.handler, bind_buffers(kernel.state, buffers_), kernel.start));
      subscribe_to_replies(kernels_.size() - 1);
    }
  }

  void subscribe_to_replies(std::size_t kernel) {
    kernels_[kernel].on_reply(
        [checker = &checkers_[kernel]](RequestId request, std::span<const std::byte> reply) {
          checker->on_reply(request, reply);
        });
  }

  void execute_steps() {
    for (step_ = 0; step_ < plan_.steps.size() && !failed_expectation_; ++step_) {
      line_ = plan_.scenario.steps[step_].line;
      std::visit([this](const auto& step) { this->execute_step(step); }, plan_.steps[step_]);
    }
  }

  void execute_step(const Plan::Send& send) {
    senders_[send.kernel].send(kernels_[send.kernel], send);
  }

  void execute_step(const Plan::Receive& receive) {
    const AnyKernel& kernel = kernels_[receive.kernel];
    const ReplyChecker& checker = checkers_[receive.kernel];
    if (receive.count == 0) device_.wait_until_quiet();
    const std::uint64_t end = receive.first + receive.count;
    // Only queued replies can be awaited, so the callback is removed for one batch at a time.
    for (bool has_more = true;
         has_more && checker.get_received_count() < end && !checker.has_failed(step_);) {
      kernel.on_reply({});
      has_more =
          kernel.wait_for_replies(std::min(end - checker.get_received_count(), kReplyBatchSize));
      subscribe_to_replies(receive.kernel);
    }
    if (!checks_expectations_) return;
    CheckResult result = checker.check_step(step_);
    if (!result && checker.get_received_count() < end &&
        kernel.lifecycle() != KernelState::Active) {
      result.error().notes.push_back(
          std::format("{} is {}.", kernel.id(), name_of(kernel.lifecycle())));
    }
    record_check(std::move(result));
  }

  void execute_step(const Plan::Launch& launch) {
    std::vector<Bytes> arguments;
    arguments.reserve(launch.arguments.size());
    for (const Encoded& argument : launch.arguments)
      arguments.push_back(bind_buffers(argument, buffers_));
    device_.launch_bytes(launch.function, launch.shape, std::move(arguments));
  }

  void execute_step(const Plan::BufferCheck& check) {
    device_.wait_until_quiet();
    record_check(check_buffer(plan_, check, buffers_));
    bytes_copied_ += check.expected_bytes.size();
  }

  void execute_step(const Plan::KernelCheck& check) {
    device_.wait_until_quiet();
    record_check(check_kernel(check, kernels_[check.kernel], buffers_));
  }

  void execute_step(const Plan::Lifecycle& step) {
    const AnyKernel& kernel = kernels_[step.kernel];
    RequestSender& sender = senders_[step.kernel];
    switch (step.change) {
      case LifecycleStep::Change::activate: kernel.activate(); return sender.send_pending(kernel);
      case LifecycleStep::Change::deactivate: return kernel.deactivate();
      case LifecycleStep::Change::terminate:
        if (sender.has_pending()) kernel.activate();
        sender.send_pending(kernel);
        return kernel.terminate();
    }
  }

  /// All kernels are activated first, because one may forward its messages to another.
  void send_pending_messages() {
    if (std::ranges::none_of(senders_, &RequestSender::has_pending)) return;
    for (const AnyKernel& kernel : kernels_) {
      if (kernel.lifecycle() == KernelState::Deactivated) kernel.activate();
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) senders_[i].send_pending(kernels_[i]);
  }

  /// The kernels drain after a failed expectation too, because its cause may be detected only then.
  void drain_kernels() {
    is_draining_ = true;
    if (!failed_expectation_) send_pending_messages();
    device_.finish();
    if (failed_expectation_) return;
    if (options_.records_transcript)
      read_final_memory(plan_, kernels_, buffers_, outcome_.transcript);
    for (std::size_t i = 0; i < kernels_.size() && !failed_expectation_; ++i) {
      const std::vector<std::size_t>& receives = plan_.kernels[i].receives;
      if (receives.empty()) continue;
      line_ = plan_.scenario.steps[receives.back()].line;
      record_check(checkers_[i].check_unreceived_replies());
    }
  }

  void record_check(CheckResult result) {
    if (result || !checks_expectations_) return;
    Finding& finding = failed_expectation_.emplace(Finding{FindingKind::expectation,
                                                           std::move(result.error().subject),
                                                           {{.where = plan_.scenario.at(line_)}},
                                                           std::move(result.error().notes)});
    for (std::string& read : device_.record().stale_reads) finding.notes.push_back(std::move(read));
  }

  /// Recoverable findings come first, and the one that ended the run comes last.
  void collect_findings() {
    RunRecord record = device_.record();
    std::vector<Finding>& findings = outcome_.findings = std::move(record.findings);
    outcome_.statistics.used_suppressions = remove_suppressed(plan_.scenario, findings);
    if (is_inconclusive_ && (failed_expectation_ || !findings.empty())) {
      // A finding takes precedence over the step limit.
      is_inconclusive_ = false;
      fatal_findings_.clear();
    }
    remove_suppressed(plan_.scenario, fatal_findings_);
    for (Finding& finding : fatal_findings_) {
      const auto is_same = [&](const Finding& other) {
        return is_same_finding(finding, other) && finding.subject == other.subject;
      };
      if (std::none_of(findings.begin(), findings.end(), is_same))
        findings.push_back(std::move(finding));
    }
    if (!findings.empty() && !fatal_findings_.empty()) add_scenario_location(findings.back());
    if (failed_expectation_) {
      // Skipping the remaining steps may have caused these.
      std::erase_if(findings, [](const Finding& finding) {
        return finding.kind == FindingKind::hang || finding.kind == FindingKind::expectation;
      });
      findings.push_back(std::move(*failed_expectation_));
    }
    if (is_inconclusive_) {
      outcome_.verdict = Verdict::inconclusive;
    } else if (!findings.empty()) {
      outcome_.verdict = Verdict::fail;
    }
    outcome_.output = std::move(record.output);
    outcome_.undefined_shuffles = std::move(record.undefined_shuffles);
    outcome_.uninitialized_sources = std::move(record.uninitialized_sources);
    outcome_.statistics.step_count = record.steps;
    outcome_.statistics.is_schedule_independent = record.is_schedule_independent;
    outcome_.statistics.work = record.work + step_ + bytes_copied_ / kBytesPerWork;
  }

  void add_scenario_location(Finding& finding) const {
    const SourceLine where = plan_.scenario.at(line_);
    const auto has_location = [](const Site& site) { return !site.where.file.empty(); };
    if (std::none_of(finding.sites.begin(), finding.sites.end(), has_location)) {
      finding.sites.push_back({.where = where});
    } else if (!is_draining_ && plan_.steps.size() > 2) {
      finding.notes.push_back(std::format("The scenario had reached {}.", to_text(where)));
    }
  }

  void collect_kernel_results() {
    const bool summary = options_.summarizes_kernels || outcome_.verdict != Verdict::pass;
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      outcome_.statistics.message_count += kernels_[i].get_sent_count();
      if (options_.records_transcript)
        outcome_.transcript.kernels[i].replies = checkers_[i].take_transcript();
      if (summary)
        checkers_[i].fill_summary(outcome_.kernels.emplace_back(summarize_kernel(kernels_[i])));
    }
  }

  const Plan& plan_;
  Device& device_;
  const RunOptions& options_;
  bool checks_expectations_;
  std::vector<AnyBuffer> buffers_;
  std::vector<AnyKernel> kernels_;
  std::vector<RequestSender> senders_;
  std::vector<ReplyChecker> checkers_;

  std::size_t step_ = 0;
  unsigned line_ = 0;  // of the current buffer, kernel or step
  bool is_draining_ = false;
  std::uint64_t bytes_copied_ = 0;
  std::optional<Finding> failed_expectation_;
  std::vector<Finding> fatal_findings_;  // thrown by the device
  bool is_inconclusive_ = false;
  RunOutcome outcome_;
};

}  // namespace

std::string ScenarioWorkload::get_name() const { return get_display_path(plan_.scenario.file); }

RunOutcome ScenarioWorkload::run(const RunOptions& options) const {
  if (options.uses_gpu) {
    Device device = gpu();
    for (const Plan::Unit& unit : plan_.units) device.load(unit.source);  // nvcc is not timed
    const Stopwatch stopwatch;
    RunOutcome outcome = ScenarioRun(plan_, device, options, options_).run();
    outcome.gpu_seconds = stopwatch.get_seconds();
    return outcome;
  }
  SimulatorOptions simulator_options = options.simulator;
  simulator_options.limits = plan_.scenario.device;
  simulator_options.keep_going = true;
  simulator_options.detect_undefined_values = false;  // run_schedule() compares transcripts instead
  Device device = simulator(simulator_options);
  return ScenarioRun(plan_, device, options, options_).run();
}

Exploration explore_scenario(const ScenarioWorkload& workload, const ExplorationOptions& options) {
  Exploration exploration = explore(workload, options);
  if (options.simulator.checks && !options.exhaustive)
    warn_of_unused_suppressions(workload.get_plan().scenario, exploration);
  return exploration;
}

}  // namespace ring
