#include "host/system/output_file.hpp"

#include <format>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring {

void check_output_file(const std::filesystem::path& file,
                       std::span<const std::filesystem::path> input_files) {
  if (file.empty()) return;
  const auto make_error = [&](std::string_view reason) {
    return Error(std::format("cannot write {}: {}", get_display_path(file), reason));
  };
  std::error_code ignored;
  if (is_directory(file, ignored) || !is_directory(absolute(file).parent_path(), ignored))
    throw make_error("the path must name a file in a directory that exists");
  for (const std::filesystem::path& input : input_files) {
    if (equivalent(file, input, ignored))
      throw make_error("that would replace an input of this run");
  }
}

void write_output_file(const std::filesystem::path& file, std::string_view contents) {
  // A write to a pipe may block indefinitely, and leaves no temporary file to remove.
  std::error_code ignored;
  if (is_other(file, ignored)) return write_file(file, contents);
  const ScopedSignalBlock signal_block;
  write_file(exists(file, ignored) ? canonical(file) : file, contents);
}

}  // namespace ring
