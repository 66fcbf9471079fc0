// Compiler options, and references to entities of a source file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ringsim/host/finding.hpp>

namespace ring {

/// A C++ expression such as "ns::reduce<float, 4>". If it does not resolve, the Error is at
/// `where`.
struct Named {
  std::string expression = {};
  SourceLine where = {};
};

/// What compiles device code for the simulator.
enum class Frontend {
  automatic,  // `source` if that accepts the code, and otherwise `ptx`
  source,     // the host compiler
  ptx,        // nvcc, whose PTX is translated
};

struct BuildOptions {
  std::vector<std::string> defines = {};  // NAME or NAME=VALUE
  std::vector<std::filesystem::path> include_dirs = {};
  /// Whether reflection reads the instrumented module, so that a run compiles only one module.
  bool checks = true;
  bool debug = false;  // no optimization, for a debugger
  /// An include directory that takes precedence over ringsim's own headers.
  std::filesystem::path overlay = {};
  Frontend frontend = Frontend::automatic;
};

}  // namespace ring
