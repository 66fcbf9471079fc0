// The options of the host compiler and the linker, each with its reason.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ring {

using Flags = std::vector<std::string>;

inline Flags operator+(Flags left, const Flags& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

enum class CompilerFamily { gcc, clang };

/// Which accesses and operations call the simulator, besides the explicit calls in the dialect.
enum class Hooks { none, memory, memory_and_arithmetic };

/// The flags of each compiler run. The first reads the source, and each later one reads the output
/// of the previous run.
std::vector<Flags> get_compile_stages(CompilerFamily family, Hooks hooks, bool debug);
/// The flags that depend on `version`, the compiler's --version output. They make each __shared__
/// address come from __tls_get_addr, which the simulator replaces, and allow zero-filled locals.
Flags get_version_flags(CompilerFamily family, std::string_view version);

/// Follows the stage's flags for generated C++, which is already optimized and calls its own hooks.
Flags get_generated_code_flags(CompilerFamily family, bool debug);

Flags get_link_flags(CompilerFamily family, Hooks hooks);
/// Gives a module a preferred load address, so that its variables have the same addresses in every
/// process. Modules with different `identity` get different addresses, with high probability.
Flags get_load_address_flags(std::string_view identity);

}  // namespace ring
