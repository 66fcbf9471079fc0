// How time and memory grow with the job, with every check on.

#include <algorithm>
#include <format>

#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/traffic.hpp"

namespace ring::bench {
namespace {

Workload make_last_block_workload(unsigned blocks) {
  return {"last_block", {blocks, 1}, blocks, blocks, blocks + 2, sum_input};
}

Words rotate_input(const Workload& work) {
  Words out = work.input();
  std::rotate(out.begin(), out.begin() + 2 * work.shape.block.x, out.end());
  return out;
}

constexpr unsigned kWholeGpu = 132 * 2048;
const Workload kGridRotate = {"grid_rotate", {kWholeGpu / 1024, 1024, 0, true},
                              kWholeGpu,     kWholeGpu,
                              kWholeGpu,     rotate_input};

class Scaling {
 public:
  explicit Scaling(const Settings& settings) : settings_(settings) {}

  void print_growth() {
    rows_ = {{"Ten times the", "From", "Milliseconds", "Ratio", "Peak MiB", "Ratio"}};
    for (const char* name : {"scale", "tree_reduce"}) {
      measure_growth(std::format("threads of {}", name), 1U << 19, [&](unsigned threads) {
        return time_launch(workloads_, get_workload(name, threads / double{1U << 20}), options_);
      });
    }
    measure_growth("blocks on one counter", 20'000, [&](unsigned blocks) {
      return time_launch(kernels_, make_last_block_workload(blocks), options_);
    });
    measure_growth("messages", 30'000, [&](unsigned messages) { return time_beside(0, messages); });
    time_steps(2);  // compiles
    measure_growth("scenario steps", 4'000, [&](unsigned steps) { return time_steps(steps); });
    print_table("Growth", rows_);
  }

  void print_extremes() {
    rows_ = {{"Job", "Seconds", "Measure", "Value"}};
    if (const std::string name = "16 million threads"; settings_.is_selected(name)) {
      const Workload work = get_workload("scale", 16);
      const Cost cost = run_isolated([&] { return time_launch(workloads_, work, options_); });
      const double buffers = 4.0 * static_cast<double>(work.inputs + work.outputs) / (1U << 20);
      add(name, cost.seconds, "peak memory / buffers", cost.mebibytes / buffers);
    }
    if (const std::string name = "270,336 threads at grid barriers"; settings_.is_selected(name)) {
      const Cost cost = run_isolated([&] { return time_launch(kernels_, kGridRotate, options_); });
      add(name, cost.seconds, "peak GiB", cost.mebibytes / 1024);
    }
    if (const std::string name = "an idle kernel beside a busy one"; settings_.is_selected(name)) {
      // Alternately, so that a change in the machine's speed affects both.
      double alone = time_beside(0, 50'000), beside = time_beside(1, 50'000);
      for (int attempt = 0; attempt < 4; ++attempt) {
        alone = std::min(alone, time_beside(0, 50'000));
        beside = std::min(beside, time_beside(1, 50'000));
      }
      add(name, beside, "time / time alone", beside / alone);
    }
    print_table("Extremes", rows_);
  }

 private:
  void measure_growth(const std::string& name, unsigned size,
                      const std::function<double(unsigned)>& trial) {
    if (!settings_.is_selected(name)) return;
    // Each attempt has a new process, or the small size would reuse memory that is already mapped.
    const auto measure_cost = [&](unsigned count) {
      Cost cost;
      const double best = measure_minimum(
          [&] { return (cost = run_isolated([&] { return trial(count); })).seconds; });
      return Cost{best, cost.mebibytes};
    };
    const Cost small = measure_cost(size), large = measure_cost(10 * size);
    const double time = large.seconds / small.seconds, memory = large.mebibytes / small.mebibytes;
    rows_.push_back(
        {name, format_figure(size),
         format_figure(1e3 * small.seconds) + " to " + format_figure(1e3 * large.seconds),
         format_figure(time),
         format_figure(small.mebibytes) + " to " + format_figure(large.mebibytes),
         format_figure(memory)});
  }

  void add(const std::string& name, double seconds, const char* measure, double value) {
    rows_.push_back({name, format_figure(seconds), measure, format_figure(value)});
  }

  double time_beside(unsigned idle_kernels, unsigned messages) const {
    Device device = simulator(options_);
    for (unsigned i = 0; i < idle_kernels; ++i) {
      device.start_any(handler_, {}, {.id = std::format("idle_{}", i)});
    }
    return time_stream(device.start_any(handler_), messages);
  }

  double time_steps(unsigned count) const {
    std::string steps;
    for (unsigned i = 0; i < count; i += 2) steps += format_exchange_steps(1);
    return time_scenario(write_scenario(settings_, handler_, steps), options_.seed);
  }

  const Settings& settings_;
  const SimulatorOptions options_{.seed = settings_.seeds.front()};
  const Source workloads_ = compile("workloads/kernels.cu", get_workloads());
  const Source kernels_ = compile("kernels/kernels.cu", {make_last_block_workload(1), kGridRotate});
  const AnyHandler handler_ = compile_handler("reply_per_block");
  std::vector<Row> rows_;
};

}  // namespace

void measure_scaling(const Settings& settings) {
  Scaling scaling(settings);
  scaling.print_growth();
  scaling.print_extremes();
}

}  // namespace ring::bench
