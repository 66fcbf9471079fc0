#include "host/system/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <format>
#include <fstream>

#include <ringsim/host/finding.hpp>

namespace ring {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const fs::path& file) {
  std::error_code failure;
  const auto size = fs::file_size(file, failure);
  if (failure) return std::nullopt;
  std::string contents(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(contents.data(), std::ssize(contents))) {
    return std::nullopt;
  }
  return contents;
}

void write_file(const fs::path& file, std::string_view contents) {
  // A device or a pipe is written in place, since a rename would replace it.
  std::error_code ignored;
  const bool in_place = fs::is_other(file, ignored);
  const std::string temporary_file =
      in_place ? file.string() : std::format("{}.{}.part", file.string(), gettid());
  std::ofstream stream(temporary_file, std::ios::binary);
  stream << contents;
  stream.close();
  if (stream && (in_place || std::rename(temporary_file.c_str(), file.c_str()) == 0)) return;
  const char* const reason = std::strerror(errno);
  if (!in_place) std::remove(temporary_file.c_str());
  throw Error(std::format("cannot write {}: {}", get_display_path(file), reason));
}

std::string normalize_text(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string plain;
  plain.reserve(text.size());
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') plain += c == '\r' ? '\n' : c;
    previous = c;
  }
  return plain;
}

std::string get_display_path(const fs::path& file) {
  std::error_code ignored;
  const fs::path normal = file.lexically_normal();
  const fs::path relative = normal.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

bool is_below(const fs::path& file, const std::vector<fs::path>& directories) {
  const std::string name = file.lexically_normal();
  return std::any_of(directories.begin(), directories.end(), [&](const fs::path& directory) {
    return name.starts_with(directory.native()) && name[directory.native().size()] == '/';
  });
}

}  // namespace ring
