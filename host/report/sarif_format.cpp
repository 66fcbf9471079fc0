// --format sarif: a SARIF 2.1.0 log with one run, and one result for each finding.
#include <algorithm>
#include <cctype>
#include <format>

#include <nlohmann/json.hpp>

#include "host/report/format.hpp"
#include "host/report/json.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

/// A relative reference for a file below the working directory, and otherwise a file URI.
std::string encode_uri(const std::string& file) {
  const std::string path = get_display_path(file);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool is_unreserved =
        (c < 0x80 && std::isalnum(c) != 0) || std::string_view("/-._~").contains(c);
    uri += is_unreserved ? std::string(1, c) : std::format("%{:02X}", c);
  }
  return uri;
}

/// Braces are doubled, since single ones delimit placeholders.
Json make_message(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return {{"text", escaped}};
}

Json make_location(const SourceLine& where, std::string_view message = {}) {
  Json location = Json::object();
  if (!where.file.empty()) {
    location["physicalLocation"]["artifactLocation"]["uri"] = encode_uri(where.file);
    if (where.line != 0) location["physicalLocation"]["region"]["startLine"] = where.line;
  }
  if (!message.empty()) location["message"] = make_message(message);
  return location;
}

/// "write by block 0 thread 3".
std::string describe_site(const Site& site) {
  const std::string_view operation = name_of(site.operation);
  const std::string thread = to_text(site.thread);
  return std::format("{}{}{}", operation, operation.empty() || thread.empty() ? "" : " by ",
                     thread);
}

Json make_stack(const Site& site) {
  Json stack = Json::object();
  if (const std::string text = describe_site(site); !text.empty())
    stack["message"] = make_message(text);
  for (const StackFrame& frame : get_call_stack(site)) {
    Json location = make_location(frame.where);
    if (!frame.function.empty()) {
      location["logicalLocations"].push_back(
          {{"fullyQualifiedName", frame.function}, {"kind", "function"}});
    }
    stack["frames"].push_back({{"location", location}, {"threadId", site.thread.id}});
  }
  return stack;
}

Json make_code_flow(const Counterexample& counterexample) {
  Json thread_flow;
  for (const Counterexample::Step& step : counterexample.steps) {
    thread_flow["locations"].emplace_back()["location"] = make_location(step.where, step.text);
  }
  return {{"threadFlows", Json::array({thread_flow})}};
}

Json make_result(const Report& report, const Finding& finding) {
  Json result = {
      {"ruleId", name_of(finding.kind)},
      {"level", report.verdict == Verdict::fail ? "error" : "warning"},
      {"message", make_message(to_text(finding, format_replay_command(report, finding)))},
      {"locations", Json::array({make_location(get_primary_location(report, finding))})}};
  for (const Site& site : finding.sites) {
    if (site.where.file.empty()) continue;
    Json& related = result["relatedLocations"];
    Json location = make_location(site.where, describe_site(site));
    location["id"] = related.size();
    related.push_back(std::move(location));
    // The schema requires the stacks of a result to be unique.
    Json stack = make_stack(site);
    Json& stacks = result["stacks"];
    if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end())
      stacks.push_back(std::move(stack));
  }
  if (report.counterexample && &finding == &report.findings.front()) {
    result["codeFlows"].push_back(make_code_flow(*report.counterexample));
  }
  result["properties"] = {{"scenario", format_display_name(report)},
                          {"replay", format_replay_command(report, finding)}};
  if (finding.seed) result["properties"]["seed"] = *finding.seed;
  result["occurrenceCount"] = finding.count;
  return result;
}

Json make_notification(const Report& report) {
  if (!report.error)
    return {{"level", "warning"}, {"message", make_message(format_verdict(report))}};
  Json notification = {{"level", "error"}, {"message", make_message(report.error->what())}};
  if (!report.error->where().file.empty())
    notification["locations"].push_back(make_location(report.error->where()));
  return notification;
}

}  // namespace

std::string format_sarif(std::span<const Report> reports, const ReportStyle& /*style*/) {
  Json results = Json::array(), rules = Json::array(), notifications = Json::array();
  std::vector<FindingKind> kinds;
  for (const Report& report : reports) {
    if (report.error || report.verdict == Verdict::inconclusive)
      notifications.push_back(make_notification(report));
    for (const Finding& finding : report.findings) {
      results.push_back(make_result(report, finding));
      if (std::ranges::contains(kinds, finding.kind)) continue;
      kinds.push_back(finding.kind);
      rules.push_back({{"id", name_of(finding.kind)},
                       {"shortDescription", make_message(name_of(finding.kind))}});
    }
  }
  Json run;
  run["tool"]["driver"] = {{"name", "ringsim"}, {"rules", rules}};
  run["invocations"].push_back({{"executionSuccessful", notifications.empty()},
                                {"toolExecutionNotifications", notifications}});
  run["results"] = results;
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}};
  return dump_json(log, 2) + '\n';
}

}  // namespace ring
