// Converts compiler output into an Error at the user's line.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "host/frontend/program.hpp"
#include "host/system/process.hpp"

namespace ring {

/// For a failed run of g++ or clang++. Files below `internal_directories` are not the user's.
/// Throws UnsupportedFeature if the cause is a feature that the dialect refuses, and otherwise
/// Error.
[[noreturn]] void throw_compile_error(
    const Outcome& outcome, const Unit& unit,
    const std::vector<std::filesystem::path>& internal_directories);

/// An Error whose message is `cause`, followed by the source text at `where`.
Error make_quoted_error(const SourceLine& where, const std::string& cause);

}  // namespace ring
