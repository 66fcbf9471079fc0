// --format text: device output, findings, the traffic of each kernel, and then the verdict.
#include <algorithm>
#include <format>
#include <utility>

#include "host/report/format.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

std::string format_kernel(const KernelSummary& kernel) {
  std::string text =
      std::format("{}: {} sent, {}{}", kernel.id, format_count(kernel.sent, "message"),
                  kernel.handled ? std::format("{} handled, ", *kernel.handled) : "",
                  format_count(kernel.replies, "reply", "replies"));
  if (kernel.unexpected_replies > 0 && kernel.shown_replies.empty()) {
    text +=
        std::format(" ({} that no step expects; --replies shows them)", kernel.unexpected_replies);
  }
  text += '\n';
  for (const std::string& reply : kernel.shown_replies) text += std::format("  reply {}\n", reply);
  for (const KernelSummary::Metric& metric : kernel.metrics) {
    text += std::format("  {} {}: {} ({})\n", metric.kind, metric.name, metric.value,
                        format_count(metric.samples, "sample"));
  }
  for (const KernelSummary::Alert& alert : kernel.alerts) {
    text += std::format("  alert {} {}: {}", alert.severity, alert.type, alert.message);
    text += alert.count > 1 ? std::format(" ({} times)\n", alert.count) : "\n";
  }
  for (const std::string& warning : kernel.warnings)
    text += std::format("  warning: {}\n", warning);
  return text;
}

std::string format_stats(const Report& report) {
  const Report::Stats& stats = report.stats;
  const double seconds = std::max(stats.run_seconds, 1e-9);
  std::string text = std::format(
      "  prepared in {:.3f} s, ran in {:.3f} s\n"
      "  {:.0f} schedules/s, {} steps, {} units of work, {:.0f} messages/s\n",
      stats.prepare_seconds, stats.run_seconds, report.schedule_count / seconds, stats.steps,
      stats.work, stats.messages / seconds);
  if (stats.shrink_schedule_count == 0) return text;
  return text + std::format("  shrank in {:.3f} s, with {}\n", stats.shrink_seconds,
                            format_count(stats.shrink_schedule_count, "schedule"));
}

}  // namespace

std::string format_verdict(const Report& report, bool color) {
  constexpr const char* kColors[] = {"1;32", "1;33", "1;31"};
  std::string verdict(get_verdict_name(report.verdict));
  if (color) {
    verdict =
        std::format("\033[{}m{}\033[0m", kColors[std::to_underlying(report.verdict)], verdict);
  }
  std::string text = std::format("{}: {}", format_display_name(report), verdict);
  if (report.verdict == Verdict::fail)
    text += ", " + format_count(report.findings.size(), "finding");
  if (report.schedule_count > 0) text += ", " + format_count(report.schedule_count, "schedule");
  constexpr const char* kEarlyStopReasons[] = {
      "", " (work budget reached; --schedules N runs more)",
      " (no choice of schedule can change the result)", " (timeout reached)"};
  return text + kEarlyStopReasons[std::to_underlying(report.early_stop)] + '\n';
}

std::string format_text(const Counterexample& counterexample) {
  std::string text = std::format("{} {}, {} and {}:\n",
                                 counterexample.is_shrunk ? "Shrunk to" : "The schedule has",
                                 format_count(counterexample.preemption_count, "preemption"),
                                 format_count(counterexample.stale_read_count, "stale read"),
                                 format_count(counterexample.other_choice_count, "other choice"));
  for (std::size_t i = 0; i < counterexample.steps.size(); ++i) {
    const auto& [description, where, omitted_count] = counterexample.steps[i];
    if (omitted_count > 0)
      text +=
          std::format("     ({})\n", format_count(omitted_count, "more access", "more accesses"));
    text += std::format("{:3}. {}\n", i + 1, description);
    if (!where.file.empty() && (i == 0 || where != counterexample.steps[i - 1].where))
      text += std::format("       {}   {}\n", to_text(where), read_source_text(where));
  }
  return text;
}

std::string format_text(const Report& report, const ReportStyle& style) {
  if (report.error) return {};
  std::string text = report.output;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const Finding& finding : report.findings) {
    text += to_text(finding, format_replay_command(report, finding), style.color) + '\n';
  }
  if (report.counterexample) text += format_text(*report.counterexample) + '\n';
  for (const KernelSummary& kernel : report.kernels) text += format_kernel(kernel);
  for (const std::string& note : report.notes) text += note + '\n';
  text += format_verdict(report, style.color);
  return style.stats ? text + format_stats(report) : text;
}

std::string format_text(std::span<const Report> reports, const ReportStyle& style) {
  std::string text;
  for (const Report& report : reports) text += format_text(report, style);
  return text;
}

}  // namespace ring
