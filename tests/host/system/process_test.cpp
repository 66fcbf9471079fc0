#include <csignal>

#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Process, ReturnsOutputAndStatus) {
  const Outcome outcome =
      run_program({{"sh", "-c", R"(echo "$1" "$WORD"; pwd >&2; exit 3)", "sh", "$HOME; *"},
                   "/",
                   {{"WORD", "a b"}}});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "$HOME; * a b\n");
  EXPECT_EQ(outcome.err, "/\n");
}

TEST(Process, ReadsOutputLargerThanPipeBuffer) {
  EXPECT_EQ(run_program({{"head", "-c", "1000000", "/dev/zero"}}).out.size(), 1000000U);
}

TEST(Process, IsKilledAtTimeout) {
  const Outcome outcome = run_program({.arguments = {"sleep", "1000"}, .limit = 1ms});
  EXPECT_TRUE(outcome.timed_out);
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
}

TEST(Process, AMissingProgramIsNamed) {
  EXPECT_THAT(capture_error([] { run_program({{"no-such-program"}}); }).what(),
              HasSubstr("no-such-program"));
}

}  // namespace
}  // namespace ring::test
