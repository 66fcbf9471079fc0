// The generated lines that export a unit's kernels, functions and types with dialect/entry.hpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/frontend/program.hpp"

namespace ring {

inline constexpr std::string_view kDynamicSharedSymbol = "ringsim_dynamic_shared";

/// `header` defines the macros. Throws Error for an expression that is not a name.
std::string generate_exports(const Unit& unit,
                             std::string_view header = "ringsim/dialect/entry.hpp");

/// A #line directive gives the generated lines their own file name.
bool is_export_line(const SourceLine& line);

struct Export {
  std::string_view role;  // "kernel", "function" or "type"
  const Named* named = nullptr;
};

std::optional<Export> find_export(const Unit& unit, const SourceLine& line);

}  // namespace ring
