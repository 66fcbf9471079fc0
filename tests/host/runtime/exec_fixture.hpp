// Runs the built `ringsim exec`. The tests are skipped where there is no nvcc.
#pragma once

#include <gmock/gmock.h>

#include "host/frontend/nvcc.hpp"
#include "tests/support/support.hpp"

namespace ring::test {

inline const std::string kRingsim = RINGSIM_BUILD_DIRECTORY "/ringsim";
inline const std::string kRingsimNvcc = RINGSIM_BUILD_DIRECTORY "/ringsim-nvcc";

class Exec : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      find_nvcc();
    } catch (const NoGpu& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  static Outcome run_exec(const std::vector<std::string>& arguments) {
    Command command{{kRingsim, "exec"}};
    command.arguments.append_range(arguments);
    return run_program(command);
  }

  /// `ringsim` and `ringsim-nvcc` are in the script's PATH.
  static Outcome run_script(const std::string& script,
                            const std::filesystem::path& directory = {}) {
    return run_program(
        {{"sh", "-ec", "PATH=\"$0:$PATH\"; " + script, RINGSIM_BUILD_DIRECTORY}, directory});
  }

  TemporaryDirectory directory_;
};

}  // namespace ring::test
