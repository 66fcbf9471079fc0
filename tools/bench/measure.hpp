// How the sections run ringsim and time it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <ringsim/host.hpp>

#include "host/system/process.hpp"
#include "tools/bench/clock.hpp"
#include "tools/bench/workload.hpp"

namespace ring::bench {

/// The source directory of the benchmark.
inline const std::filesystem::path kDirectory = RINGSIM_BENCH_DIRECTORY;

/// A program's standard output. Throws Error if it failed.
std::string get_output(const Command& command);
/// The same for the `ringsim` of this build.
std::string run_ringsim(std::vector<std::string> arguments);

/// The kernels of `file`, built with and without checks.
Source compile(const std::filesystem::path& file, const std::vector<Workload>& kernels);

/// The seconds that one launch takes on a new device. Throws if its result is wrong.
double time_launch(const Source& source, const Workload& work, const SimulatorOptions& options);

struct Cost {
  double seconds = 0;
  double mebibytes = 0;  // the peak resident set of the process
};

/// Runs `trial`, which returns its seconds, in a process of its own. Throws Error if it failed.
Cost run_isolated(const std::function<double()>& trial);

}  // namespace ring::bench
