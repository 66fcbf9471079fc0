// What tests of every directory need: a temporary directory, and the output of other programs.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring::test {

/// A new directory, which the destructor removes recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string name = std::filesystem::temp_directory_path() / "ringsim-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot create the directory " + name);
    path_ = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Writes a file, with its parent directories, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const {
    std::filesystem::path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    write_file(file, text);
    return file;
  }

 private:
  std::filesystem::path path_;
};

/// A shell script that runs a ringsim command with 1e12 schedules, and sends it SIGINT.
inline std::string make_interrupt_script(const std::string& command) {
  // The mask of caught signals gains SIGTERM, 0x4000, when the schedules start.
  return command +
         " --schedules 1e12 & "
         "until grep -q '^SigCgt.*[4-7c-f]...$' /proc/$!/status; do sleep 0.1; done; "
         "sleep 0.3; kill -INT $!; kill -TERM $!; wait $!";
}

/// The Error that `action` throws. The test fails if there is none.
template <class Action>
Error capture_error(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no ring::Error was thrown";
  return Error("");
}

}  // namespace ring::test
