// Markdown tables of measurements.
#pragma once

#include <string>
#include <vector>

namespace ring::bench {

using Row = std::vector<std::string>;

/// The first row is the header.
void print_table(const std::string& title, const std::vector<Row>& rows,
                 const std::string& note = {});

/// Three significant digits, with thousands separators.
std::string format_figure(double value);

}  // namespace ring::bench
