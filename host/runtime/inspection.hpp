// Decides from its symbols whether a program can be checked, before any of its code runs.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace ring {

struct ProgramInspection {
  /// The executable and its shared libraries, if they have instrumented code.
  std::vector<std::filesystem::path> instrumented_files;
  /// The translation units in those files whose host code is not instrumented.
  std::vector<std::string> unchecked_sources;
  bool reads_standard_input = false;
};

/// Throws Error if `executable` was not built with ringsim-nvcc, or if it imports a function that
/// is not simulated. Messages call it `name`.
ProgramInspection inspect_program(const std::filesystem::path& executable, const std::string& name);

/// Throws Error if any of the undefined symbols `imports` belongs to a feature that is not
/// simulated.
void refuse_missing_functions(const std::string& name, const std::set<std::string>& imports);

}  // namespace ring
