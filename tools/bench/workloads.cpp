// The six workloads on ringsim, on PoCL, which checks nothing and is the lower bound, and on
// Oclgrind, a race checker for OpenCL.
#include <cmath>
#include <format>
#include <print>

#include "host/system/files.hpp"
#include "tools/bench/chart.hpp"
#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"

namespace ring::bench {
namespace {

constexpr int kOclgrindDivisor = 16;

struct Times {
  double pocl = 0, unchecked = 0, checked = 0, oclgrind = 0;  // milliseconds
};

double time_peer(std::vector<std::string> command, const std::string& platform,
                 const Workload& work, int divisor) {
  command.insert(command.end(), {RINGSIM_BENCH_PEER, kDirectory / "workloads/kernels.cl", platform,
                                 work.name, std::to_string(1.0 / divisor)});
  return divisor * std::stod(get_output({.arguments = std::move(command),
                                         .environment = {{"POCL_MAX_PTHREAD_COUNT", "1"}}}));
}

Times time_all(const Source& source, const Workload& work, const Settings& settings) {
  const auto simulated = [&](bool checks) {
    return 1e3 * settings.average_over_seeds([&](std::uint64_t seed) {
      return time_launch(source, work, {.seed = seed, .checks = checks});
    });
  };
  Times times{.unchecked = simulated(false), .checked = simulated(true)};
  if (settings.peers && work.name != "warp_scan") {
    times.pocl = 1e3 * time_peer({}, "Portable Computing Language", work, 1);
    times.oclgrind = 1e3 * time_peer({"oclgrind", "--data-races", "--num-threads", "1"}, "Oclgrind",
                                     work, kOclgrindDivisor);
  }
  return times;
}

double compute_geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace

void measure_workloads(const Settings& settings) {
  const Source source = compile("workloads/kernels.cu", get_workloads());
  std::vector<Row> rows = {{"Kernel", "ringsim --no-checks", "ringsim", "PoCL", "Oclgrind",
                            "--no-checks / PoCL", "Oclgrind / ringsim"}};
  std::vector<BarGroup> bars;
  std::vector<double> slowdowns, speedups;
  for (const Workload& work : get_workloads()) {
    if (!settings.is_selected(work.name)) continue;
    const Times times = time_all(source, work, settings);
    bars.push_back({work.name, {times.pocl, times.unchecked, times.checked, times.oclgrind}});
    Row& row = rows.emplace_back(
        Row{work.name, format_figure(times.unchecked), format_figure(times.checked)});
    if (times.pocl == 0) continue;
    const double slowdown = slowdowns.emplace_back(times.unchecked / times.pocl);
    const double speedup = speedups.emplace_back(times.oclgrind / times.checked);
    row.insert(row.end(), {format_figure(times.pocl), format_figure(times.oclgrind),
                           format_figure(slowdown), format_figure(speedup)});
  }
  if (!speedups.empty()) {
    const double slowdown = compute_geometric_mean(slowdowns),
                 speedup = compute_geometric_mean(speedups);
    rows.push_back(
        {"Geometric mean", "", "", "", "", format_figure(slowdown), format_figure(speedup)});
  }
  print_table(
      "Workloads", rows,
      std::format(
          "Milliseconds for one launch on one core, without compiling. Oclgrind has "
          "`--data-races` on; it runs 1/{0} of the threads, and its time is "
          "multiplied by {0}. OpenCL 1.2 has no shuffles, so warp_scan has no OpenCL version.",
          kOclgrindDivisor));
  write_file(settings.chart,
             draw_chart({"PoCL", "ringsim --no-checks", "ringsim", "Oclgrind --data-races"}, bars));
  std::print(stderr, "The chart is in {}\n", get_display_path(settings.chart));
}

}  // namespace ring::bench
