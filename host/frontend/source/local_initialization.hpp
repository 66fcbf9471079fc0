// Finds the local variables whose initial value may be read.
//
// The checked build fills every local that has no initializer with a pattern. The compiler lists
// the fills that it could not remove, and that list is stored in the module. If it is not empty, a
// second build fills with zeros, and the explorer compares the two.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/device/kernel_module.hpp"
#include "host/frontend/source/flags.hpp"

namespace ring {

inline constexpr std::string_view kFilledLocalsSection = ".ringsim_filled_locals";

/// g++ writes its lists to files in `scratch`, and clang++ to standard error.
Flags get_local_fill_flags(CompilerFamily family, bool fills_with_zeros,
                           const std::filesystem::path& scratch);
/// Keeps g++ from folding a fill. The code is slower.
Flags get_fill_preservation_flags();

struct FilledLocals {
  std::string section;  // the contents of kFilledLocalsSection
  /// g++ has replaced a fill that may be read by the variable's other value, as in
  /// `int x; if (c) x = 4;`. The unit must be compiled again with get_fill_preservation_flags.
  bool has_folded_fill = false;
};

/// Reads the lists of one compilation, without the locals declared below `internal_directories`.
FilledLocals read_filled_locals(CompilerFamily family, const std::filesystem::path& scratch,
                                std::string_view standard_error,
                                const std::vector<std::filesystem::path>& internal_directories);
std::vector<Declaration> decode_filled_locals(std::string_view section);

}  // namespace ring
