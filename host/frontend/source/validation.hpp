// Checks of a linked module for errors that nvcc reports and the host compiler does not.
#pragma once

#include <filesystem>
#include <vector>

#include "host/frontend/elf.hpp"
#include "host/frontend/program.hpp"
#include "host/frontend/source/source_module.hpp"

namespace ring {

/// Throws Error at the user's line. `object` is the object file that `module` was linked from, and
/// `sources` are the user's files.
void validate_module(const SourceModule& module, const ElfFile& object, const Unit& unit,
                     const std::vector<std::filesystem::path>& sources);

}  // namespace ring
