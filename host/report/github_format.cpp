// --format github: GitHub Actions workflow commands that annotate source lines. Device output is
// omitted, since the runner would execute any workflow command in it.
#include <format>

#include "host/report/format.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

std::string percent_encode(std::string_view text, std::string_view reserved) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string encoded;
  for (const char c : text) {
    encoded +=
        reserved.contains(c) ? std::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return encoded;
}

std::string format_annotation(std::string_view level, const SourceLine& where,
                              std::string_view title, std::string_view message) {
  constexpr std::string_view kReservedInProperty = "%\r\n:,", kReservedInMessage = "%\r\n";
  std::string text = std::format("::{} ", level);
  if (!where.file.empty())
    text +=
        std::format("file={},", percent_encode(get_display_path(where.file), kReservedInProperty));
  if (where.line != 0) text += std::format("line={},", where.line);
  return std::format("{}title={}::{}\n", text, percent_encode(title, kReservedInProperty),
                     percent_encode(message, kReservedInMessage));
}

}  // namespace

std::string format_github(std::span<const Report> reports, const ReportStyle& /*style*/) {
  std::string text;
  for (const Report& report : reports) {
    if (report.error) {
      text += format_annotation("error", report.error->where(), "bad-input", report.error->cause());
      continue;
    }
    for (const Finding& finding : report.findings) {
      text += format_annotation(report.verdict == Verdict::fail ? "error" : "warning",
                                get_primary_location(report, finding), name_of(finding.kind),
                                to_text(finding, format_replay_command(report, finding)));
    }
    for (const std::string& note : report.notes)
      text += format_annotation("notice", {}, format_display_name(report), note);
    if (report.verdict == Verdict::inconclusive) {
      text += format_annotation("warning", {report.name}, "inconclusive", format_verdict(report));
    }
    text += format_verdict(report);
  }
  return text;
}

}  // namespace ring
