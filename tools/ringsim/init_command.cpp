// `ringsim init`: a handler, a scenario and a property test to start from.
#include <filesystem>
#include <format>
#include <memory>

#include <CLI/CLI.hpp>

#include "host/system/output_file.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/options.hpp"

namespace ring::tool {
namespace {

constexpr const char* kHandler = R"(#pragma once
#include <ringsim/ring.hpp>

struct Request {
  unsigned count;
  int values[32];
};

struct Reply {
  int sum;
  long long total;
};

// Persists across messages.
struct State {
  long long total;
};

// All threads of the block run this for each request.
__device__ inline void handle(ring::RingContext& ctx, const Request& request, State& state) {
  int sum = ctx.lane_id() < request.count ? request.values[ctx.lane_id()] : 0;
  for (unsigned delta = 16; delta > 0; delta /= 2) sum += ctx.warp_shuffle_down(sum, delta);

  // Without this condition, ringsim reports a data race.
  if (ctx.thread_id().x == 0) {
    state.total += sum;
    ctx.enqueue_output(Reply{sum, state.total});
  }
}
)";

constexpr const char* kScenario = R"(# yaml-language-server: $schema=scenario.schema.json
source: handler.hpp
kernels:
  - id: adder
    handler: handle
    block_size: 32
    ranges: {count: [0, 32], values: [-1000, 1000]}   # for `ringsim fuzz`
steps:
  - send: {to: adder, message: {count: 3, values: [1, 2, 3]}}
  - receive: {from: adder, expect: {sum: 6, total: 6}}
  - send: {to: adder, message: {count: 1, values: [1]}, repeat: 10}
  - receive: {from: adder, count: 10, expect: {sum: 1}}
  - check: {kernel: adder, state: {total: 16}}
)";

constexpr const char* kProperty =
    R"(// c++ -std=c++20 handler_test.cpp $(pkg-config --cflags --libs ringsim-testing) -o handler_test
#include <numeric>

#include <ringsim/testing.hpp>

#include "handler.hpp"

RC_GTEST_PROP(Handler, MatchesASerialSum, (std::uint64_t seed)) {
  static const ring::Handler<Request, Reply> handler(
      "handler.hpp", "handle", ring::RingKernelConfig("adder").with_block_size(32));
  const Request request = *handler.requests({{"count", 0, 32}, {"values", -1000, 1000}});

  ring::Device device = ring::simulator(seed);
  auto kernel = device.start(handler);
  kernel.send(request);
  RC_ASSERT(kernel.receive().sum ==
            std::accumulate(request.values, request.values + request.count, 0));
}
)";

constexpr const char* kSchema =
#include "tools/ringsim/scenario_schema.inc"
    ;

struct StarterFile {
  const char* name;
  const char* contents;
};

constexpr StarterFile kFiles[] = {{"handler.hpp", kHandler},
                                  {"scenario.yaml", kScenario},
                                  {"handler_test.cpp", kProperty},
                                  {"scenario.schema.json", kSchema}};

ExitStatus write_starter_files(const std::filesystem::path& directory) {
  for (const StarterFile& file : kFiles) {
    const std::filesystem::path path = directory / file.name;
    if (exists(symlink_status(path)))
      throw Error(std::format("{} exists already, so nothing was written", path.string()));
  }
  if (!directory.empty()) create_directories(directory);
  for (const StarterFile& file : kFiles) {
    write_output_file(directory / file.name, file.contents);
    print_output(std::format("Wrote {}\n", (directory / file.name).string()));
  }
  print_output(
      std::format("Run it with: ringsim {}\n", quote_for_shell(directory / "scenario.yaml")));
  return ExitStatus::passed;
}

}  // namespace

CommandFunction define_init_command(CLI::App& app) {
  const auto directory = std::make_shared<std::string>();
  app.add_option("DIRECTORY", *directory, "The output directory; by default, the current one");
  return [directory] { return write_starter_files(*directory); };
}

}  // namespace ring::tool
