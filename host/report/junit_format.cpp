// --format junit: one test case for each workload.
#include <algorithm>
#include <format>

#include "host/report/format.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

/// The byte length of the first character of `text`, or 0 if XML does not allow it.
std::size_t get_xml_character_length(std::string_view text) {
  const auto [code_point, length] = decode_utf8(text);
  const bool is_control = code_point < ' ' && code_point != '\n' && code_point != '\t';
  return is_control || code_point == 0xFFFE || code_point == 0xFFFF ? 0 : length;
}

std::string escape_xml(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = get_xml_character_length(text);
    switch (text[0]) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += length > 0 ? text.substr(0, length) : "\uFFFD";
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string format_result_element(std::string_view element, std::string_view type,
                                  std::string_view text) {
  return std::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", element, type,
                     escape_xml(text.substr(0, text.find('\n'))), escape_xml(text));
}

/// An inconclusive run is an error, since CI servers treat a skipped test as a pass.
bool is_error(const Report& report) {
  return report.error || report.verdict == Verdict::inconclusive;
}

std::string format_test_case(const Report& report, const ReportStyle& style) {
  std::string xml = std::format(R"(    <testcase classname="ringsim" name="{}")",
                                escape_xml(format_display_name(report)));
  if (style.stats) xml += std::format(" time=\"{:.3f}\"", report.stats.run_seconds);
  xml += ">\n";
  if (report.error) {
    xml += format_result_element("error", "bad-input", report.error->what());
  } else if (report.verdict != Verdict::pass) {
    std::string text;
    for (const Finding& finding : report.findings) {
      text += to_text(finding, format_replay_command(report, finding));
    }
    for (const std::string& note : report.notes) text += note + '\n';
    xml += is_error(report) || report.findings.empty()
               ? format_result_element("error", get_verdict_name(report.verdict), text)
               : format_result_element("failure", name_of(report.findings.front().kind), text);
  }
  return xml + std::format("      <system-out>{}</system-out>\n    </testcase>\n",
                           escape_xml(format_text(report, {.stats = style.stats})));
}

}  // namespace

std::string format_junit(std::span<const Report> reports, const ReportStyle& style) {
  std::string cases;
  std::size_t failure_count = 0, error_count = 0;
  for (const Report& report : reports) {
    cases += format_test_case(report, style);
    error_count += is_error(report) ? 1 : 0;
    failure_count += report.verdict == Verdict::fail ? 1 : 0;
  }
  return std::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite name="ringsim" {0}>
{1}  </testsuite>
</testsuites>
)",
      std::format(R"(tests="{}" failures="{}" errors="{}")", reports.size(), failure_count,
                  error_count),
      cases);
}

}  // namespace ring
