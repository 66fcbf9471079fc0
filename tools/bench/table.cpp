#include "tools/bench/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>
#include <print>

#include "host/system/text.hpp"

namespace ring::bench {

void print_table(const std::string& title, const std::vector<Row>& rows, const std::string& note) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const auto print = [&](Row row, char fill) {
    row.resize(widths.size());
    for (std::size_t i = 0; i < row.size(); ++i) row[i].resize(widths[i], fill);
    std::print("| {} |\n", join(row, " | "));
  };
  std::print("### {}\n\n", title);
  print(rows.front(), ' ');
  print({}, '-');
  for (std::size_t i = 1; i < rows.size(); ++i) print(rows[i], ' ');
  std::print("\n{}{}", note, note.empty() ? "" : "\n\n");
  std::fflush(stdout);
}

std::string format_figure(double value) {
  if (!std::isnormal(value)) return std::format("{}", value);
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  if (decimals >= 0) return std::format("{:.{}f}", value, decimals);
  const double unit = std::pow(10, -decimals);
  std::string digits = std::format("{:.0f}", std::round(value / unit) * unit);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace ring::bench
