// Runs the ringsim program, and finds the scenarios to run it on.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/frontend/nvcc.hpp"
#include "tests/support/support.hpp"

namespace ring::test {

inline std::string get_ringsim_path() {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / "../../tools/ringsim/ringsim";
}

inline Outcome ringsim(std::vector<std::string> arguments,
                       std::map<std::string, std::string> environment = {}) {
  arguments.insert(arguments.begin(), get_ringsim_path());
  return run_program({.arguments = std::move(arguments), .environment = std::move(environment)});
}

inline Outcome run_nvcc(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {find_nvcc(), "-Iinclude", "-Xcompiler=-Wall,-Wextra"});
  arguments.append_range(get_host_compiler_flags(arguments[0]));
  return run_program({std::move(arguments)});
}

inline std::vector<std::string> list_files(std::initializer_list<const char*> directories,
                                           std::string_view extension = ".yaml") {
  std::vector<std::string> files;
  for (const char* directory : directories) {
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
      if (entry.path().extension() == extension) files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

inline std::string get_stem(const ::testing::TestParamInfo<std::string>& file) {
  return std::filesystem::path(file.param).stem().stem();
}

}  // namespace ring::test
