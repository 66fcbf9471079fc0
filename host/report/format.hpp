// Report formats. To add one, write NAME_format.cpp, list it in meson.build, declare its function
// here, and add a row to the table in format.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/report/report.hpp"

namespace ring {

struct ReportStyle {
  bool color = false;
  bool stats = false;  // adds timings, which are not deterministic
};

struct ReportFormat {
  std::string_view name;  // the value of --format
  std::string (*format)(std::span<const Report> reports, const ReportStyle& style);
  /// Whether the output for several reports is the concatenation of their separate outputs.
  bool is_incremental = false;
};

std::span<const ReportFormat> get_report_formats();
/// Throws Error for an unknown `name`.
const ReportFormat& get_report_format(std::string_view name);

/// The last line of the text format.
std::string format_verdict(const Report& report, bool color = false);
std::string format_text(const Counterexample& counterexample);
std::string format_text(const Report& report, const ReportStyle& style);
std::string format_text(std::span<const Report> reports, const ReportStyle& style);
std::string format_json(std::span<const Report> reports, const ReportStyle& style);
std::string format_junit(std::span<const Report> reports, const ReportStyle& style);
std::string format_sarif(std::span<const Report> reports, const ReportStyle& style);
std::string format_github(std::span<const Report> reports, const ReportStyle& style);

}  // namespace ring
