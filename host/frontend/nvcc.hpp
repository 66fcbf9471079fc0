// Locates nvcc, and a host compiler that it accepts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/frontend/cache.hpp"
#include "host/frontend/program.hpp"
#include "host/system/process.hpp"

namespace ring {

/// $CUDACXX, or else nvcc from PATH. Throws NoGpu if there is none.
std::filesystem::path find_nvcc();

/// The root of the CUDA Toolkit that contains `nvcc`.
std::filesystem::path get_toolkit_directory(const std::filesystem::path& nvcc);

/// The flag that gives `nvcc` a host compiler that it accepts. Empty if NVCC_CCBIN is set, or if
/// nvcc accepts its default. Throws NoGpu if no candidate is accepted.
std::vector<std::string> get_host_compiler_flags(const std::filesystem::path& nvcc);

/// The flags with which a GPU computes as the source front end does.
std::vector<std::string> get_nvcc_language_flags();

/// The macro definitions as source text. nvcc would split a -D at its commas, and pass it to a
/// shell.
std::string format_define_lines(const BuildOptions& options);

/// The key for compiling `text` with the include path and the macro definitions of `program`.
CacheKey make_nvcc_key(const Program& program, const std::string& text);

/// Runs nvcc with the flags of `key`, followed by `arguments`.
Outcome run_nvcc(const CacheKey& key, const Workspace& workspace,
                 const std::vector<std::string>& arguments);

}  // namespace ring
