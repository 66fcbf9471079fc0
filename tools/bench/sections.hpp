// The parts of the benchmark. Each measures, and prints its tables.
#pragma once

#include <cstdint>
#include <filesystem>
#include <ranges>
#include <string>
#include <vector>

namespace ring::bench {

struct Settings {
  std::string only;  // selects the rows whose names contain this text
  bool peers = true;
  /// One cycle of the default strategies. Seed 0 is a special, cheaper schedule.
  std::vector<std::uint64_t> seeds{std::from_range, std::views::iota(1U, 20U)};
  std::filesystem::path chart;
  std::filesystem::path scratch;  // a directory for generated files

  bool is_selected(const std::string& row) const { return row.contains(only); }

  /// The mean over `seeds` of what `trial(seed)` returns.
  double average_over_seeds(const auto& trial) const {
    double sum = 0;
    for (const std::uint64_t seed : seeds) sum += trial(seed);
    return sum / static_cast<double>(seeds.size());
  }
};

void measure_workloads(const Settings& settings);
void measure_kernels(const Settings& settings);
void measure_scaling(const Settings& settings);
void measure_messages(const Settings& settings);
void measure_turnaround(const Settings& settings);
void measure_interfaces(const Settings& settings);
void measure_search(const Settings& settings);

}  // namespace ring::bench
