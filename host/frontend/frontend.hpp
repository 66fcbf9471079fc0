// The interface of a front end. To add one, declare its function here and select it in compile().
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "host/device/kernel_module.hpp"
#include "host/frontend/reflection.hpp"

namespace ring {

struct Compilation {
  std::shared_ptr<const KernelModule> module;
  std::shared_ptr<const Reflection> reflection;
  std::vector<std::filesystem::path> sources;  // the user's files that the compiler read
  /// Only from the PTX front end: the .entry symbol of each kernel.
  std::optional<std::vector<std::string>> ptx_symbols;
};

// `checked` adds the hooks of the memory checkers. Each function throws Error, at the user's line,
// if the source does not compile.

/// Selects the front end for `program`, and runs it.
Compilation compile(const Program& program, bool checked);

/// The source front end: the host compiler that CXX names, with the dialect's headers.
Compilation compile_source(const Program& program, bool checked);

/// The PTX front end: nvcc's PTX for the source, or a .ptx source, translated to C++.
Compilation compile_ptx(const Program& program, bool checked);

}  // namespace ring
