#include "host/report/report.hpp"

#include <algorithm>
#include <format>

#include "host/system/text.hpp"

namespace ring {

std::string_view get_verdict_name(Verdict verdict) {
  return verdict == Verdict::pass ? "pass" : verdict == Verdict::fail ? "fail" : "inconclusive";
}

Verdict get_worst_verdict(std::span<const Report> reports) {
  Verdict worst = Verdict::pass;
  for (const Report& report : reports) {
    worst = std::max(worst, report.error ? Verdict::fail : report.verdict);
  }
  return worst;
}

std::string format_display_name(const Report& report) {
  if (report.settings.empty()) return report.name;
  return std::format("{} [{}]", report.name, join(report.settings, " "));
}

SourceLine get_primary_location(const Report& report, const Finding& finding) {
  const SourceLine headline = get_headline(finding);
  return headline.file.empty() ? SourceLine{report.name} : headline;
}

std::vector<StackFrame> get_call_stack(const Site& site) {
  std::vector<StackFrame> stack = site.stack;
  if (stack.empty()) stack.emplace_back().where = site.where;
  return stack;
}

std::string format_replay_command(const Report& report, const Finding& finding) {
  if (report.replay_command.empty() || !finding.seed)
    return report.replay_command + report.replay_operands;
  return std::format("{} --seed {}{}", report.replay_command, *finding.seed,
                     report.replay_operands);
}

}  // namespace ring
