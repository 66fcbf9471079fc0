// --format json: one object for any number of workloads.
#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "host/report/format.hpp"
#include "host/report/json.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

Json convert_location(const SourceLine& where) {
  return {{"file", get_display_path(where.file)}, {"line", where.line}};
}

Json convert_finding(const Report& report, const Finding& finding) {
  Json sites = Json::array();
  for (const Site& site : finding.sites) {
    if (site.where.file.empty()) continue;
    Json& entry = sites.emplace_back(convert_location(site.where));
    entry["action"] = name_of(site.operation);
    entry["actor"] = to_text(site.thread);
    for (const StackFrame& frame : get_call_stack(site)) {
      entry["stack"]
          .emplace_back(Json{{"function", frame.function}})
          .update(convert_location(frame.where));
    }
  }
  std::string message = to_text(finding);
  message.pop_back();
  return {{"kind", name_of(finding.kind)},
          {"seed", finding.seed ? Json(*finding.seed) : Json()},
          {"message", message},
          {"sites", sites},
          {"count", finding.count},
          {"scenario", report.name},
          {"replay", format_replay_command(report, finding)}};
}

Json convert_kernel(const KernelSummary& kernel) {
  Json metrics = Json::array(), alerts = Json::array();
  for (const auto& [name, kind, value, samples] : kernel.metrics) {
    metrics.push_back({{"name", name}, {"kind", kind}, {"value", value}, {"samples", samples}});
  }
  for (const auto& [severity, type, message, count] : kernel.alerts) {
    alerts.push_back(
        {{"severity", severity}, {"type", type}, {"message", message}, {"count", count}});
  }
  return {{"id", kernel.id},
          {"sent", kernel.sent},
          {"handled", kernel.handled ? Json(*kernel.handled) : Json()},
          {"replies", kernel.replies},
          {"unexpected_replies", kernel.unexpected_replies},
          {"shown_replies", kernel.shown_replies},
          {"metrics", metrics},
          {"alerts", alerts},
          {"warnings", kernel.warnings}};
}

Json convert_counterexample(const Counterexample& counterexample) {
  Json steps = Json::array();
  for (const auto& [text, where, omitted_count] : counterexample.steps) {
    Json& step = steps.emplace_back(Json{{"text", text}, {"omitted", omitted_count}});
    if (!where.file.empty()) step.update(convert_location(where));
  }
  return {{"preemptions", counterexample.preemption_count},
          {"stale_reads", counterexample.stale_read_count},
          {"other_choices", counterexample.other_choice_count},
          {"steps", steps}};
}

Json convert_report(const Report& report, const ReportStyle& style) {
  Json json = {{"file", report.name},
               {"verdict", get_verdict_name(get_worst_verdict({&report, 1}))}};
  if (!report.settings.empty()) json["settings"] = report.settings;
  if (report.error) {
    json["error"] = convert_location(report.error->where());
    json["error"]["message"] = report.error->cause();
    return json;
  }
  json["schedules"] = report.schedule_count;
  if (report.early_stop != EarlyStop::none) {
    constexpr const char* kNames[] = {"", "work-budget", "schedule-independent", "timeout"};
    json["early_stop"] = kNames[std::to_underlying(report.early_stop)];
  }
  json["kernels"] = Json::array();
  for (const KernelSummary& kernel : report.kernels)
    json["kernels"].push_back(convert_kernel(kernel));
  json["output"] = report.output;
  json["notes"] = report.notes;
  if (report.counterexample) json["story"] = convert_counterexample(*report.counterexample);
  if (style.stats) {
    json["stats"] = {{"prepare_seconds", report.stats.prepare_seconds},
                     {"run_seconds", report.stats.run_seconds},
                     {"shrink_seconds", report.stats.shrink_seconds},
                     {"shrink_schedules", report.stats.shrink_schedule_count},
                     {"steps", report.stats.steps},
                     {"work", report.stats.work},
                     {"messages", report.stats.messages}};
  }
  return json;
}

}  // namespace

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string format_json(std::span<const Report> reports, const ReportStyle& style) {
  if (std::ranges::all_of(reports, [](const Report& report) { return report.error.has_value(); }))
    return {};
  std::uint64_t schedule_count = 0;
  Json findings = Json::array(), scenarios = Json::array();
  for (const Report& report : reports) {
    schedule_count += report.schedule_count;
    for (const Finding& finding : report.findings) {
      findings.push_back(convert_finding(report, finding));
    }
    scenarios.push_back(convert_report(report, style));
  }
  const Json json = {{"verdict", get_verdict_name(get_worst_verdict(reports))},
                     {"schedules", schedule_count},
                     {"findings", findings},
                     {"scenarios", scenarios}};
  return dump_json(json, 2) + '\n';
}

}  // namespace ring
