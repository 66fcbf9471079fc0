// The directories of a compiler's own headers and of the system headers.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ring {

/// The default search path for `#include <...>` of `compiler_command`, which runs the executable
/// `compiler`. That may be a wrapper script, so the compiler is asked. The answer is cached.
std::vector<std::filesystem::path> get_system_directories(
    const std::filesystem::path& compiler, const std::vector<std::string>& compiler_command);

}  // namespace ring
