// Latency as users see it: of many schedules, of a run after an edit, and of a run with a warm
// cache.
#include <chrono>
#include <format>

#include "host/system/files.hpp"
#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/traffic.hpp"

namespace ring::bench {
namespace {

using Clock = std::chrono::steady_clock;

void add_schedules(std::vector<Row>& rows) {
  constexpr unsigned kSchedules = 20'000;
  const auto time_schedules = [](unsigned schedules, unsigned jobs) {
    const Clock::time_point start = Clock::now();
    run_ringsim({kDirectory / "kernels/two_blocks.yaml", "--schedules", std::to_string(schedules),
                 "--jobs", std::to_string(jobs)});
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  time_schedules(1, 1);  // compiles
  const double rate = kSchedules / measure_seconds([&] { time_schedules(kSchedules, 1); });
  double alone = time_schedules(5 * kSchedules, 1), paired = time_schedules(5 * kSchedules, 2);
  for (int attempt = 0; attempt < 2; ++attempt) {
    alone = std::min(alone, time_schedules(5 * kSchedules, 1));
    paired = std::min(paired, time_schedules(5 * kSchedules, 2));
  }
  const double gain = alone / paired;
  rows.push_back({"Schedules a second, two blocks of 32", format_figure(rate)});
  rows.push_back({"Two jobs over one, by the wall clock", format_figure(gain)});
}

/// What a property test does for each case.
void add_devices(std::vector<Row>& rows, const AnyHandler& handler) {
  constexpr unsigned kDevices = 2'000;
  const double seconds = measure_seconds([&] {
    for (unsigned seed = 0; seed < kDevices; ++seed) {
      Device device = simulator(seed);
      time_stream(device.start_any(handler), 1);
    }
  });
  rows.push_back({"Devices a second that start a kernel and handle a message",
                  format_figure(kDevices / seconds)});
}

void add_edit_loop(std::vector<Row>& rows, const Settings& settings, const AnyHandler& handler) {
  const std::string scenario = write_scenario(settings, handler, format_exchange_steps(1));
  const std::filesystem::path header = settings.scratch / handler.file.filename();
  const std::string text = read_file(header).value();
  const auto run = [&] { return measure_seconds([&] { run_ringsim({scenario}); }); };
  const double edited = measure_minimum([&] {
    write_file(header, std::format("{}constexpr long kEdit = {};\n", text,
                                   Clock::now().time_since_epoch().count()));
    return run();
  });
  const double warm = measure_minimum(run);
  rows.push_back({"Seconds for a small scenario, warm", format_figure(warm)});
  rows.push_back({"Seconds for it after an edit", format_figure(edited)});
  if (!settings.peers || !find_program("nvcc")) return;

  const std::filesystem::path unit = settings.scratch / "unit.cu";
  write_file(unit, run_ringsim({"emit-cuda", scenario}));
  const double nvcc = measure_seconds([&] {
    get_output({{"nvcc", "-cubin", "-std=c++20", "-arch=sm_90", "-I", kDirectory / "../../include",
                 unit, "-o", settings.scratch / "unit.cubin"}});
  });
  rows.push_back({"Seconds for `nvcc -cubin` on the same code", format_figure(nvcc)});
  rows.push_back({"After an edit / nvcc", format_figure(edited / nvcc)});
}

}  // namespace

void measure_turnaround(const Settings& settings) {
  const AnyHandler handler = compile_handler("reply_per_block");
  std::vector<Row> rows = {{"Measure", "Value"}};
  if (settings.is_selected("schedules")) add_schedules(rows);
  if (settings.is_selected("devices")) add_devices(rows, handler);
  if (settings.is_selected("edit")) add_edit_loop(rows, settings, handler);
  print_table("Turnaround", rows, "Every check is on.");
}

}  // namespace ring::bench
