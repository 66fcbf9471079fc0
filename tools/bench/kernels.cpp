// The overhead of the checkers on kernels of other kinds than the workloads.

#include <algorithm>
#include <deque>
#include <numeric>

#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/traffic.hpp"

namespace ring::bench {
namespace {

Words stencil(const Workload& work) {
  const unsigned n = work.n;
  const auto at = [n](unsigned x, unsigned y) { return y % n * n + x % n; };
  Words out;
  for (unsigned y = n; y < 2 * n; ++y) {
    for (unsigned x = n; x < 2 * n; ++x) {
      out.push_back(4 * at(x, y) + at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
    }
  }
  return out;
}

Words graph_search(const Workload& work) {
  Words depths(work.n);
  depths[0] = 1;
  for (std::deque<unsigned> queue = {0}; !queue.empty(); queue.pop_front()) {
    for (unsigned edge = 1; edge <= 4; ++edge) {
      const unsigned next = (scatter(4 * queue.front() + edge) >> 8) % work.n;
      if (depths[next] != 0) continue;
      depths[next] = depths[queue.front()] + 1;
      queue.push_back(next);
    }
  }
  return depths;
}

Words look_back_scan(const Workload& work) {
  Words out = work.input();
  std::partial_sum(out.begin(), out.end(), out.begin());
  return out;
}

Words byte_wide(const Workload& work) {
  Words out = work.input();
  for (unsigned& word : out) word = ~__builtin_bswap32(word);
  return out;
}

constexpr unsigned kMillion = 1U << 20, kVertices = 1U << 17, kKeys = 1U << 16,
                   kLockCount = 1U << 13;

const std::vector<Workload> kKernels = {
    {"stencil", {{64, 64}, {16, 16}}, 1024, kMillion, kMillion, stencil},
    {"graph_search", {32, 256, 0, true}, kVertices, 4 * kVertices, 2 * kVertices + 1, graph_search},
    {"look_back_scan", {4096, 256}, kMillion, kMillion, kMillion + 3 * 4096, look_back_scan},
    {"spin_lock", {8, 64}, kLockCount, kLockCount, 2, sum_input},
    {"radix_sort", {kKeys / 256, 256}, kKeys, kKeys, kKeys, sort_by_block},
    {"byte_wide", {1024, 256}, 4 * kMillion, kMillion, kMillion, byte_wide},
};

double time_large_state(const AnyHandler& handler, const SimulatorOptions& options) {
  constexpr unsigned kMessages = 20'000;
  Device device = simulator(options);
  const AnyKernel kernel = device.start_any(handler);
  const double seconds = time_stream(kernel, kMessages);

  Words cells(handler.state->size / sizeof(unsigned)), expected = cells;
  kernel.read_state(std::as_writable_bytes(std::span(cells)));
  for (unsigned i = 0; i < 32 * kMessages; ++i) ++expected[scatter(i) % expected.size()];
  if (cells != expected) throw Error("large_state ended in a wrong state");
  return seconds;
}

}  // namespace

void measure_kernels(const Settings& settings) {
  std::vector<Row> rows = {{"Kernel", "ringsim --no-checks", "ringsim", "Ratio"}};
  const auto compare = [&](const std::string& name, const auto& trial) {
    const double unchecked = settings.average_over_seeds(
        [&](std::uint64_t seed) { return trial({.seed = seed, .checks = false}); });
    const double checked =
        settings.average_over_seeds([&](std::uint64_t seed) { return trial({.seed = seed}); });
    rows.push_back({name, format_figure(1e3 * unchecked), format_figure(1e3 * checked),
                    format_figure(checked / unchecked)});
  };
  const Source source = compile("kernels/kernels.cu", kKernels);
  for (const Workload& work : kKernels) {
    if (!settings.is_selected(work.name)) continue;
    compare(work.name,
            [&](const SimulatorOptions& options) { return time_launch(source, work, options); });
  }
  if (settings.is_selected("large_state")) {
    const AnyHandler handler = compile_handler("count_in_table");
    compare("large_state",
            [&](const SimulatorOptions& options) { return time_large_state(handler, options); });
  }
  print_table(
      "What checks cost on other kernels", rows,
      "Milliseconds for one launch, or for 20,000 messages to a handler with 16 MiB of state.");
}

}  // namespace ring::bench
