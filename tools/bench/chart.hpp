// A chart of launch times: a group of bars for each workload, on a logarithmic scale.
#pragma once

#include <string>
#include <vector>

namespace ring::bench {

struct BarGroup {
  std::string name;
  std::vector<double> milliseconds;  // one for each series; 0 where it has no time
};

/// SVG for up to four series.
std::string draw_chart(const std::vector<std::string>& series, const std::vector<BarGroup>& groups);

}  // namespace ring::bench
