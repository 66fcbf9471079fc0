// Whole files, read and written in one call, and their paths.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ring {

/// Empty if `file` is not a readable regular file.
std::optional<std::string> read_file(const std::filesystem::path& file);

/// The file is replaced atomically. Throws Error with the system's reason.
void write_file(const std::filesystem::path& file, std::string_view contents);

/// The text without a byte-order mark, and with every line ending as "\n".
std::string normalize_text(std::string_view text);

/// A path as reports show it: relative to the working directory if it lies below that.
std::string get_display_path(const std::filesystem::path& file);

/// Whether `file` lies below one of `directories`. The comparison is lexical.
bool is_below(const std::filesystem::path& file,
              const std::vector<std::filesystem::path>& directories);

/// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { reset(); }

  int get() const { return number_; }
  void reset(int number = -1) {
    if (number_ >= 0) close(number_);
    number_ = number;
  }

 private:
  int number_;
};

}  // namespace ring
