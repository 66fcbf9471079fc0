#include "tools/bench/measure.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <format>
#include <print>

#include "host/frontend/program.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"

namespace ring::bench {

std::string get_output(const Command& command) {
  Outcome outcome = run_program(command);
  if (outcome.status != 0) {
    throw Error(
        std::format("{} failed:\n{}{}", join(command.arguments, " "), outcome.out, outcome.err));
  }
  return std::move(outcome.out);
}

std::string run_ringsim(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), RINGSIM_TOOL);
  return get_output({std::move(arguments)});
}

Source compile(const std::filesystem::path& file, const std::vector<Workload>& kernels) {
  SourceSpec spec{.file = kDirectory / file};
  for (const Workload& each : kernels) spec.kernels.push_back({each.name});
  Source source(spec);
  source.program()->get_compilation(false);
  return source;
}

double time_launch(const Source& source, const Workload& work, const SimulatorOptions& options) {
  Device device = simulator(options);
  device.load(source);
  const auto in = device.upload(work.input(), {.name = "in"});
  const auto out = device.upload(Words(work.outputs), {.name = "out"});
  const double seconds = measure_seconds(
      [&] { device.launch(source.kernel(work.name), work.shape, in, out, work.n); });
  work.verify(out.read());
  return seconds;
}

Cost run_isolated(const std::function<double()>& trial) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("cannot create a pipe");
  const FileDescriptor reading(ends[0]);
  FileDescriptor writing(ends[1]);
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    try {
      const double seconds = trial();
      _exit(write(writing.get(), &seconds, sizeof seconds) < 0 ? 1 : 0);
    } catch (const std::exception& error) {
      std::print(stderr, "{}\n", error.what());
      _exit(1);
    }
  }
  writing.reset();
  Cost cost;
  rusage usage{};
  if (child < 0 || wait4(child, nullptr, 0, &usage) != child ||
      read(reading.get(), &cost.seconds, sizeof cost.seconds) != sizeof cost.seconds) {
    throw Error(std::format("the measuring process {} returned no result", child));
  }
  cost.mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;
  return cost;
}

}  // namespace ring::bench
