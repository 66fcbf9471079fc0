// The variables of a function's stack frame, from the debug information.
#pragma once

#include "host/reflection/debug_info.hpp"

namespace ring {

struct LocalDie {
  Die die;
  std::optional<std::ptrdiff_t> frame_offset;  // from the frame pointer, if it has one fixed slot
  std::size_t bytes = 0;                       // of that slot
};

/// The automatic variables and parameters in scope at `address`, including those of inlined
/// callers.
std::vector<LocalDie> find_locals(const DebugInfo& debug_info, std::uint64_t address);

}  // namespace ring
