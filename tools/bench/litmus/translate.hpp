// Translates a PTX litmus test, in Dartagnan's format, to a CUDA kernel.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/launch.hpp>

namespace ring::litmus {

/// The kernel is `name(int* cells, bool verify)`. Launched in `shape`, it runs the test and leaves
/// memory and registers in the cells. Launched again as one thread with `verify` set, it sets cell
/// 0 if they match the test's outcome: its `exists` or `~exists` condition, or a negated `forall`.
struct Translation {
  std::string cuda;  // needs kPreamble before it
  LaunchShape shape;
  std::vector<int> cells;  // the initial values
  /// Whether the final clause, as written, holds when the outcome can happen.
  bool is_exists_clause = false;
};

extern const std::string_view kPreamble;

/// Throws Error, with the line, for unsupported syntax.
Translation translate(const std::filesystem::path& file, const std::string& name);

}  // namespace ring::litmus
