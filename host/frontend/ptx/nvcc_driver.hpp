// Compiles a unit to PTX with nvcc, through the compile cache.
#pragma once

#include <filesystem>
#include <vector>

#include "host/frontend/cache.hpp"
#include "host/frontend/program.hpp"
#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

struct NvccOutput {
  Artifact ptx;  // optimized as for a GPU, with line information
  /// An object file with the DWARF of a second, unoptimized compilation. nvcc emits no types for
  /// optimized code.
  std::filesystem::path debug_object;
  std::vector<std::filesystem::path> library_directories;
};

/// Throws Error, at the user's line, if nvcc rejects the source.
NvccOutput compile_with_nvcc(const Program& program);

/// The debug object of a PTX file that has debug sections.
std::filesystem::path build_debug_object(const Module& module);

}  // namespace ring::ptx
