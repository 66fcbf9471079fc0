// Files that a user names as output: recordings, shrunk cases, schedules and timelines.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace ring {

/// Throws Error if the directory of `file` does not exist, or if `file` is one of `input_files`.
/// Call it before a long run. An empty `file` is an option that was not given.
void check_output_file(const std::filesystem::path& file,
                       std::span<const std::filesystem::path> input_files);

/// Replaces `file` atomically, even at SIGINT, and follows a symbolic link. Throws Error.
void write_output_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace ring
