// The linker script of a module. It lays out the variables, and converts the markers that the
// dialect's qualifiers leave in the object file to sections and symbols.
#pragma once

#include <string>
#include <string_view>

#include "host/frontend/elf.hpp"

namespace ring {

/// The output sections of __constant__ variables and of const variables.
inline constexpr std::string_view kConstantSection = ".constant";
inline constexpr std::string_view kReadOnlySection = ".constant_read_only";
/// Followed by the symbol of a kernel, names an absolute symbol with the kernel's launch bound.
inline constexpr std::string_view kLaunchBoundPrefix = "ringsim_launch_bound.";

/// The part of the script that is the same for all modules.
std::string get_common_linker_script();
std::string generate_linker_script(const ElfFile& object);

}  // namespace ring
