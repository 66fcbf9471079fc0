// The time that each way of using ringsim takes, for a small job and for one 100 times as large.

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <format>

#include <ringsim/testing/generators.hpp>

#include "host/scenario/gpu/diff.hpp"
#include "host/scenario/gpu/recording.hpp"
#include "host/system/files.hpp"
#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/traffic.hpp"

namespace ring::bench {
namespace {

constexpr unsigned kMessages = 1000, kCases = 100, kGrowth = 100;

class Interfaces {
 public:
  explicit Interfaces(const Settings& settings) : settings_(settings) {}

  void print() {
    const std::string timeline_file = settings_.scratch / "picture";
    add("scenario", kMessages, [&](unsigned n) { return run(format_exchange_steps(n), 0); });
    add("scenario, from a .jsonl file", kMessages,
        [&](unsigned n) { return run(write_file_steps(n), 0); });
    add("host API", kMessages, [&](unsigned n) {
      Device device = simulator(settings_.seeds.front());
      return time_stream(device.start_any(handler_), n);
    });
    for (const std::string format : {"text", "json", "junit"}) {
      add("a failure's report in " + format, kMessages, [&](unsigned n) {
        return run(format_exchange_steps(n) + "  - receive: {from: k}\n", 1, {"--format", format});
      });
    }
    for (const std::string option : {"--trace", "--html"}) {
      add(option, kMessages,
          [&](unsigned n) { return run(format_exchange_steps(n), 0, {option, timeline_file}); });
    }
    add("diff --against", kMessages, [&](unsigned n) { return compare(n); });
    add("fuzz (cases)", kCases, [&](unsigned n) { return fuzz(n); });
    add("property test (cases)", kCases, [&](unsigned n) { return check_property(n); });
    print_table("Interfaces", rows_,
                "One schedule of a 32-thread block, with every check on. `diff` is timed against a "
                "recording of the simulator. A case of `fuzz` is a sequence of messages, and one "
                "of the property a single message.");
  }

 private:
  void add(const std::string& name, unsigned size, const std::function<double(unsigned)>& trial) {
    if (!settings_.is_selected(name)) return;
    const auto measure_milliseconds = [&](unsigned n) {
      return 1e3 * measure_minimum([&] { return trial(n); });
    };
    rows_.push_back({name, format_figure(size), format_figure(measure_milliseconds(size)),
                     format_figure(measure_milliseconds(kGrowth * size))});
  }

  double run(const std::string& steps, int status, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {RINGSIM_TOOL, write_scenario(settings_, handler_, steps),
                                         "--seed", std::to_string(settings_.seeds.front())});
    return measure_seconds([&] {
      const Outcome outcome = run_program({arguments});
      if (outcome.status != status) throw Error(outcome.out + outcome.err);
    });
  }

  std::string write_file_steps(unsigned count) const {
    std::string lines;
    for (unsigned i = 0; i < count; ++i) lines += std::format("{{\"value\": {}}}\n", i);
    write_file(settings_.scratch / "requests.jsonl", lines);
    return std::format(
        "  - send: {{to: k, file: requests.jsonl}}\n  - receive: {{from: k, count: {}}}\n", count);
  }

  double compare(unsigned count) const {
    const std::string scenario = write_scenario(settings_, handler_, format_exchange_steps(count));
    const std::string recording = settings_.scratch / "traffic.recording";
    const Plan plan = make_plan(read_scenario(scenario));
    write_file(recording,
               format_recording(plan, {"the simulator", "none", record_in_simulator(plan)}));
    return measure_seconds(
        [&] { run_ringsim({"diff", scenario, "--against", recording, "--schedules", "1"}); });
  }

  double fuzz(unsigned cases) const {
    const std::string scenario = write_scenario(settings_, handler_, format_exchange_steps(1));
    return measure_seconds(
        [&] { run_ringsim({"fuzz", scenario, "--schedules", std::to_string(cases)}); });
  }

  double check_property(unsigned cases) const {
    const Handler<unsigned, unsigned> handler(handler_);
    const auto triples = [&](std::uint64_t seed) {
      const unsigned value = *handler.requests();
      Device device = simulator(seed);
      const auto kernel = device.start(handler);
      kernel.send(value);
      RC_ASSERT(kernel.receive() == 3 * value);
    };
    rc::detail::TestParams parameters;
    parameters.maxSuccess = static_cast<int>(cases);
    rc::detail::TestListenerAdapter silent;
    return measure_seconds([&] {
      if (!rc::detail::checkTestable(triples, rc::detail::TestMetadata{}, parameters, silent)
               .is<rc::detail::SuccessResult>())
        throw Error("the property failed");
    });
  }

  const Settings& settings_;
  const AnyHandler handler_ = compile_handler("reply_per_block");
  std::vector<Row> rows_ = {
      {"Interface", "Messages", "Milliseconds", std::format("For {} times as many", kGrowth)}};
};

}  // namespace

void measure_interfaces(const Settings& settings) { Interfaces(settings).print(); }

}  // namespace ring::bench
