// Builds whole programs: nvcc with the flags that instrument host code, embed PTX, and link
// ringsim's runtime library in place of NVIDIA's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ringsim/host/build.hpp>

namespace ring {

/// The directory beside libringsim.so that holds the runtime library.
std::filesystem::path get_runtime_directory();
std::filesystem::path get_runtime_library();
/// The C++ library that this process uses. nvcc's host compiler may have an older one.
std::filesystem::path get_standard_library();
/// The directories whose files are not the user's code.
std::vector<std::filesystem::path> get_library_directories();

/// The flags with which GCC instruments host code.
std::vector<std::string> get_instrumentation_flags();

/// The command that `ringsim-nvcc ARGUMENTS...` runs. Throws Error if there is no nvcc.
std::vector<std::string> make_nvcc_command(const std::vector<std::string>& arguments);

struct BuiltProgram {
  std::filesystem::path executable;  // in the compile cache
  std::vector<std::filesystem::path> inputs;
};

/// Throws Error with nvcc's diagnostics if the sources do not build.
BuiltProgram build_program(const std::vector<std::filesystem::path>& sources,
                           const BuildOptions& options);

}  // namespace ring
