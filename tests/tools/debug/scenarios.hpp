// Runs ringsim on the kernels of this directory.
#pragma once

#include <algorithm>
#include <format>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace ring::test {

inline const std::string kPipeline = "tests/tools/debug/pipeline.yaml";

inline Outcome run_ringsim(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), RINGSIM_PROGRAM);
  return run_program({.arguments = std::move(arguments), .limit = std::chrono::minutes(3)});
}

/// Writes a scenario that launches `kernel` with blocks of 64 threads. The other kernels run as one
/// thread each, without findings, so that all tests share one compilation.
inline std::string write_scenario(const TemporaryDirectory& directory, const std::string& kernel,
                                  unsigned grid = 1, const std::string& extra_keys = {}) {
  std::string text =
      std::format("source: {}\n{}\nbuffers:\n  out: {{type: u32, count: 80, fill: 0}}\nsteps:\n",
                  std::filesystem::absolute("tests/tools/debug/kernels.cu").string(), extra_keys);
  for (const std::string name : {"race", "fault", "hang", "spin", "check", "distant_race"}) {
    text += std::format("  - launch: {{kernel: {}, grid: {}, block: {}, args: [out]}}\n", name,
                        name == kernel ? grid : 1, name == kernel ? 64 : 1);
  }
  return directory.write("it's a $test.yaml", text);
}

/// "kernels.cu:8", for the line that ends with this comment.
inline std::string find_location(const std::string& comment,
                                 const std::string& file = "kernels.cu") {
  const std::string text = read_file("tests/tools/debug/" + file).value_or("");
  const std::string before = text.substr(0, text.find("// " + comment + '\n'));
  return std::format("{}:{}", file, std::ranges::count(before, '\n') + 1);
}

}  // namespace ring::test
