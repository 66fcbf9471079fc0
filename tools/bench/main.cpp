// The benchmark: prints Markdown tables of the speed of ringsim and its peers.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <fstream>
#include <print>

#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"

namespace ring::bench {
namespace {

using Section = std::pair<std::string, void (*)(const Settings&)>;
const std::vector<Section> kSections = {
    {"workloads", measure_workloads},   {"kernels", measure_kernels},
    {"scaling", measure_scaling},       {"messages", measure_messages},
    {"turnaround", measure_turnaround}, {"interfaces", measure_interfaces},
    {"search", measure_search}};

std::string get_processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unknown processor";
}

/// Each section runs in its own process, so that its peak memory is independent of the others.
bool run_section(const Section& section, const Settings& settings) try {
  run_isolated([&] { return measure_seconds([&] { section.second(settings); }); });
  return true;
} catch (const Error& error) {
  std::print(stderr, "{}: {}\n", section.first, error.what());
  return false;
}

int run(int count, char** arguments) {
  const std::filesystem::path build = std::filesystem::path(RINGSIM_BENCH_PEER).parent_path();
  Settings settings{.chart = build / "benchmark.svg", .scratch = build / "scratch"};
  std::vector<std::string> section_names;
  CLI::App app("Measures ringsim and its peers.");
  app.add_option("sections", section_names, "By default, all")->check(CLI::IsMember(kSections));
  app.add_option("--only", settings.only, "Measure only the rows whose names contain this text");
  app.add_flag("!--no-peers", settings.peers, "Omit PoCL, Oclgrind and nvcc");
  app.add_option("--seed", settings.seeds, "The schedules that are timed; by default 1 to 19");
  app.add_option("--chart", settings.chart, "The output file of the workloads' chart")
      ->capture_default_str();
  CLI11_PARSE(app, count, arguments);

  std::filesystem::create_directories(settings.scratch);
  std::print("Measured on {}, in CPU time.\n\n", get_processor_name());
  int status = 0;
  for (const Section& section : kSections) {
    const bool is_selected =
        section_names.empty() || std::ranges::contains(section_names, section.first);
    if (is_selected && !run_section(section, settings)) status = 1;
  }
  return status;
}

}  // namespace
}  // namespace ring::bench

int main(int count, char** arguments) { return ring::bench::run(count, arguments); }
