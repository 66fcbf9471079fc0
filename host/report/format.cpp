#include "host/report/format.hpp"

#include <algorithm>
#include <format>

namespace ring {
namespace {

constexpr ReportFormat kReportFormats[] = {
    {.name = "text", .format = format_text, .is_incremental = true},
    {.name = "json", .format = format_json},
    {.name = "junit", .format = format_junit},
    {.name = "sarif", .format = format_sarif},
    {.name = "github", .format = format_github, .is_incremental = true},
};

}  // namespace

std::span<const ReportFormat> get_report_formats() { return kReportFormats; }

const ReportFormat& get_report_format(std::string_view name) {
  const auto* format = std::ranges::find(kReportFormats, name, &ReportFormat::name);
  if (format == std::end(kReportFormats))
    throw Error(std::format("unknown report format '{}'", name));
  return *format;
}

}  // namespace ring
