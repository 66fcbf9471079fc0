// Skips the tests that this machine cannot run, with the reason. With RINGSIM_REQUIRE_GPU set they
// fail instead, so that a runner without a working GPU does not pass.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <gtest/gtest.h>

#include "cuda/driver.hpp"
#include "cuda/nvcc.hpp"

namespace ring::test {

template <bool kNeedsGpu>
class Needs : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      if (kNeedsGpu) hardware::find_gpu();
      find_nvcc();
    } catch (const NoGpu& missing) {
      if (std::getenv("RINGSIM_REQUIRE_GPU") != nullptr) FAIL() << missing.what();
      GTEST_SKIP() << missing.what();
    }
  }
};

using NeedsNvcc = Needs<false>;
using NeedsGpu = Needs<true>;
using GpuDevice = NeedsGpu;

/// `action` must throw a Failure that matches `report`. It runs in a child process, because a fault
/// disables the GPU for its process.
template <class Action>
void expect_failure(const Action& action, const char* report) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto child = [&] {
    try {
      action();
    } catch (const Failure& failure) {
      std::fputs(failure.what(), stderr);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), report);
}

}  // namespace ring::test
