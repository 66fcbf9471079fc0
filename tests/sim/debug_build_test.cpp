// The bounds checks give the same verdicts in the unoptimized build that --debug uses.
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <format>

#include "host/device/backend.hpp"
#include "host/frontend/program.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

class DebugBuild : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!find_program(GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
    if (const char* compiler = std::getenv("CXX")) previous_compiler_ = compiler;
    setenv("CXX", GetParam().c_str(), 1);
  }
  void TearDown() override { setenv("CXX", previous_compiler_.c_str(), 1); }

  /// Runs `run_kernel(out, argument)` of a fault case. Returns "pass", or the finding's kind and
  /// line.
  static std::string run_case(const std::string& name, unsigned thread_count,
                              std::optional<int> argument = {}) {
    const auto program = std::make_shared<Program>(
        Unit{.text = format_include_line("tests/cases/faults/" + name + ".cu"),
             .kernels = {{"run_kernel"}},
             .options = {.defines = {"BUG"}, .debug = true}});
    const auto backend = make_simulator_backend({});
    Launch launch{program, 0, name, {1, thread_count}};
    const auto append_argument = [&](auto value) {
      std::memcpy(launch.arguments.emplace_back(sizeof value).data(), &value, sizeof value);
    };
    append_argument(backend->allocate({.name = "out", .bytes = 256, .zeroed = true}));
    if (argument) append_argument(*argument);
    try {
      backend->join(backend->launch(launch));
    } catch (const Failure& failure) {
      const Finding& finding = failure.findings().front();
      return std::format("{} at {}", name_of(finding.kind), get_headline(finding).line);
    }
    return "pass";
  }

 private:
  std::string previous_compiler_;
};

TEST_P(DebugBuild, FindsOverruns) {
  EXPECT_EQ(run_case("local_overread", 32, 4), "out-of-bounds at 2");
  EXPECT_EQ(run_case("local_overwrite_in_helper", 4, 6), "out-of-bounds at 7");
  EXPECT_EQ(run_case("std_array_index", 32, 8), "out-of-bounds at 4");
  EXPECT_EQ(run_case("const_table_overread", 5), "out-of-bounds at 2");
  // clang++ cannot distinguish a negative subscript of a row from pointer arithmetic.
  if (GetParam() == "g++") {
    EXPECT_EQ(run_case("row_overrun", 8), "out-of-bounds at 14");
  }
}

TEST_P(DebugBuild, PassesValidAndUnusedPointers) {
  EXPECT_EQ(run_case("local_pointers", 4, 4), "pass");
  EXPECT_EQ(run_case("address_unused", 64), "pass");
}

INSTANTIATE_TEST_SUITE_P(, DebugBuild, testing::Values("g++", "clang++-22"),
                         [](const auto& info) { return info.index == 0 ? "gcc" : "clang"; });

}  // namespace
}  // namespace ring::test
