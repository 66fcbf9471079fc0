// Messages a second through one ring kernel, for each way of running a handler.

#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/traffic.hpp"

namespace ring::bench {
namespace {

struct Mode {
  std::string name, function;
  RingKernelConfig config;
  unsigned messages = 0;
};

Row measure(const Mode& mode, const Settings& settings) {
  const AnyHandler handler = compile_handler(mode.function, mode.config);
  const auto through_api = [&](bool checks) {
    return mode.messages / settings.average_over_seeds([&](std::uint64_t seed) {
      Device device = simulator({.seed = seed, .checks = checks});
      return time_stream(device.start_any(handler), mode.messages);
    });
  };
  time_scenario(write_scenario(settings, handler, format_exchange_steps(1)), 0);  // compiles
  const std::string file = write_scenario(settings, handler, format_exchange_steps(mode.messages));
  const double scenario = mode.messages / settings.average_over_seeds([&](std::uint64_t seed) {
    return time_scenario(file, seed);
  });
  const double api = through_api(true);
  return {mode.name, format_figure(scenario), format_figure(api),

          format_figure(through_api(false))};
}

}  // namespace

void measure_messages(const Settings& settings) {
  const RingKernelConfig plain, pair = plain.with_grid_size(2);
  const std::vector<Mode> modes = {
      {"one block", "reply_per_block", plain, 50'000},
      {"two blocks", "reply_per_block", pair, 20'000},
      {"cooperative grid of two blocks", "reply_per_grid", pair.with_cooperative_groups(), 10'000},
      {"dispatch: thread", "reply_per_thread", plain.with_dispatch(Dispatch::thread), 200'000},
  };
  std::vector<Row> rows = {{"Dispatch", "Scenario", "C++ API", "C++ API, no checks"}};
  for (const Mode& mode : modes) {
    if (settings.is_selected(mode.name)) rows.push_back(measure(mode, settings));
  }
  print_table(
      "Messages a second", rows,
      "Blocks have 32 threads, and every message gets a reply that is checked. A scenario's "
      "time includes the start of `ringsim`.");
}

}  // namespace ring::bench
