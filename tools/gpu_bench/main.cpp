// Times rings on a GPU, through the host API, beside the baselines of baselines.cu.
//
// --describe only prints the GPU's name, and --build-only only fills the compile cache.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <format>
#include <print>

#include <ringsim/host.hpp>

#include "cuda/driver.hpp"
#include "cuda/nvcc.hpp"
#include "host/frontend/cache.hpp"
#include "host/system/process.hpp"
#include "tools/gpu_bench/echo.hpp"

namespace ring {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr unsigned kRoundTripCount = 20'000, kStreamLength = 10'000'000, kBatchSize = 256;

struct Baselines {
  double round_trip_us;    // of a launch and a stream synchronisation
  double messages_per_us;  // with one launch for each
};

std::string capture_output(const std::vector<std::string>& arguments) {
  const auto outcome = run_program({arguments});
  if (outcome.status == 0) return outcome.out;
  throw Error(std::format("{} exited with status {}:\n{}{}", arguments[0], outcome.status,
                          outcome.out, outcome.err));
}

std::filesystem::path build_baselines() {
  const std::string source = beside("baselines.cu");
  const auto nvcc = find_nvcc();
  CacheKey key{nvcc, get_host_compiler_flags(nvcc), source};
  key.flags.append_range(
      std::vector<std::string>{"-O2", "-arch=" + hardware::find_gpu().architecture});
  const auto build = [&](const Workspace& workspace) {
    std::vector<std::string> command = {
        nvcc, source, "-o", workspace.product, "-MD", "-MF", workspace.dependencies};
    command.append_range(key.flags);
    capture_output(command);
  };
  return get_or_build(key, build).file;
}

Baselines run_baselines() {
  const std::string table = capture_output({build_baselines()});
  std::println("{}", table);
  const auto parse_figure = [&](std::string_view row, std::string_view label) {
    return std::stod(table.substr(table.find(label, table.find(row)) + label.size()));
  };
  return {parse_figure("launch, then stream sync", "p50"), parse_figure("one launch", "message")};
}

/// `idle_time` passes before each request.
template <class Message>
void time_round_trips(const char* name, const Handler<Message, Message>& handler,
                      Microseconds idle_time, const Baselines& baselines) {
  Device device = gpu();
  const auto kernel = device.start(handler);
  std::vector<double> times;
  for (unsigned round = 0; round < kRoundTripCount; ++round) {
    Message request;
    std::memcpy(&request, make_line(round).words, sizeof request);
    for (const auto end = Clock::now() + idle_time; Clock::now() < end;) {
    }
    const auto start = Clock::now();
    kernel.send(request);
    const Message reply = kernel.receive();
    times.push_back(Microseconds(Clock::now() - start).count());
    if (std::memcmp(&request, &reply, sizeof reply) != 0) {
      throw Error(std::format("{}: reply {} differs from its request", name, round));
    }
  }
  std::ranges::sort(times);
  const double median = times[kRoundTripCount / 2];
  std::println("{:34} p50 {:6.2f} us  p99 {:6.2f} us  {:5.2f} of a launch and a sync", name, median,
               times[kRoundTripCount * 99 / 100], median / baselines.round_trip_us);
}

void time_stream(const Handler<Line, Line>& handler, unsigned capacity,
                 const Baselines& baselines) {
  Device device = gpu();
  const auto kernel = device.start(handler, {.queue_capacity = capacity});
  unsigned reply_count = 0, mismatch_count = 0;
  kernel.on_reply([&](RequestId, std::span<const std::byte> reply) {
    mismatch_count += std::memcmp(reply.data(), make_line(reply_count++).words, sizeof(Line)) != 0;
  });
  std::vector<Line> batch;
  const auto start = Clock::now();
  for (unsigned sent_count = 0; sent_count < kStreamLength;) {
    batch.resize(std::min(kBatchSize, kStreamLength - sent_count));
    for (Line& line : batch) line = make_line(sent_count++);
    kernel.send_batch(batch);
  }
  device.wait_until_quiet();
  const double rate = kStreamLength / Microseconds(Clock::now() - start).count();
  device.finish();
  if (reply_count != kStreamLength || mismatch_count != 0) {
    throw Error(std::format("{} of {} replies arrived, and {} differ from their requests",
                            reply_count, kStreamLength, mismatch_count));
  }
  std::println("{:34} {:8.2f} M messages/s  {:5.1f} times a launch each",
               std::format("ring, {} x {} threads, {} slots", handler.config.grid_size,
                           handler.config.block_size, capacity),
               rate, rate / baselines.messages_per_us);
}

Source build_handlers() {
  const auto make_per_thread_config = [](const char* id, unsigned grid_size, unsigned block_size) {
    return RingKernelConfig(id)
        .with_dispatch(Dispatch::thread)
        .with_grid_size(grid_size)
        .with_block_size(block_size);
  };
  return Source({.file = beside("echo.hpp"),
                 .handlers = {{{"echo_small"}, RingKernelConfig("small")},
                              {{"echo_small"}, RingKernelConfig("polling").with_idle_sleep(0)},
                              {{"echo_line"}, RingKernelConfig("line")},
                              {{"echo_per_thread"}, make_per_thread_config("default", 1, 128)},
                              {{"echo_per_thread"}, make_per_thread_config("wide", 1, 512)},
                              {{"echo_per_thread"}, make_per_thread_config("grid", 8, 256)}}});
}

void run_benchmark(std::string_view option) {
  std::println("{}, driver {}", hardware::find_gpu().name, hardware::find_gpu().driver);
  if (option == "--describe") return;
  const Source source = build_handlers();
  if (option == "--build-only") {
    build_baselines();
    return gpu().load(source);
  }

  const Baselines baselines = run_baselines();
  const Handler<Small, Small> small(source.handler("small")), polling(source.handler("polling"));
  const auto get_line_handler = [&](const char* id) {
    return Handler<Line, Line>(source.handler(id));
  };
  time_round_trips("ring, 8 bytes", small, {}, baselines);
  time_round_trips("ring, 8 bytes, after 50 us idle", small, Microseconds(50), baselines);
  time_round_trips("the same, idle_sleep_ns 0", polling, Microseconds(50), baselines);
  time_round_trips("ring, 64 bytes", get_line_handler("line"), {}, baselines);
  for (const char* id : {"default", "wide", "grid"}) {
    for (const unsigned capacity : {1024, 16384}) {
      time_stream(get_line_handler(id), capacity, baselines);
    }
  }
}

}  // namespace
}  // namespace ring

int main(int argument_count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    ring::run_benchmark(argument_count > 1 ? arguments[1] : "");
  } catch (const ring::NoGpu& error) {
    std::println(stderr, "{}", error.what());
    return 77;
  } catch (const std::exception& error) {
    std::println(stderr, "{}", error.what());
    return 1;
  }
}
