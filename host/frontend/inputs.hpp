// The input files of a build, and a fingerprint that detects changes to them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ring {

/// 128 bits of xxHash, in hexadecimal.
std::string compute_hash(std::string_view bytes);

/// The prerequisites of the make rule that a compiler wrote for -M or -MD, deduplicated.
std::vector<std::filesystem::path> parse_prerequisites(std::string_view rule);
std::string format_make_rule(const std::filesystem::path& target,
                             const std::vector<std::filesystem::path>& prerequisites);

/// Changes with the contents of any input, and when a file is created or removed that could change
/// the result of an #include or __has_include. Returns nullopt if an input cannot be read.
std::optional<std::string> compute_fingerprint(
    const std::vector<std::filesystem::path>& inputs,
    const std::vector<std::filesystem::path>& include_path,
    const std::vector<std::filesystem::path>& system_directories);

}  // namespace ring
