#include <gmock/gmock.h>

#include "tests/tools/debug/scenarios.hpp"

namespace ring::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Gdb : public testing::Test {
 protected:
  /// Returns the combined output of gdb and ringsim.
  static std::string run_session(std::vector<std::string> arguments,
                                 const std::vector<std::string>& commands, int status = 1) {
    for (const std::string& command : commands)
      arguments.insert(arguments.end(), {"--gdb", command});
    const Outcome outcome = run_ringsim(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return outcome.out + outcome.err;
  }

  const TemporaryDirectory directory_;
};

TEST_F(Gdb, StopsInTheRacingThreadWithItsLocalsAndItsBlocksSharedMemory) {
  const std::string text = run_session(
      {write_scenario(directory_, "race")},
      {"info source", R"(printf "%u is %u, %u\n", value, 100 + threadIdx.x, tile[63])"});
  EXPECT_THAT(text, AllOf(HasSubstr("data-race on out[1]"),
                          ContainsRegex("Current source file is [^\n]*kernels.cu"),
                          ContainsRegex("(140 is 140|103 is 103), 163")));
}

TEST_F(Gdb, StopsAtAFaultAndEndsTheBacktraceAtTheFibersBase) {
  const std::string text = run_session({write_scenario(directory_, "fault"), "--no-checks"},
                                       {"p pointer", "p threadIdx.x", "bt"});
  EXPECT_THAT(text, AllOf(ContainsRegex("dereference \\(pointer=0x0\\) at [^\n]*" +
                                        find_location("faults")),
                          HasSubstr("$1 = (const unsigned int *) 0x0\n$2 = 5\n"),
                          ContainsRegex("in ring::sim::Dispatcher::run_thread[^\n]*\n[^#]"),
                          Not(HasSubstr("?? ()")), Not(HasSubstr("Backtrace stopped"))));
}

TEST_F(Gdb, StopsInThePollingThreadOfAHangAndSwitchesThreads) {
  // The kernel is the third launch, and ids count from 32 in whole warps.
  const std::string text = run_session(
      {write_scenario(directory_, "hang")},
      {"p expected", "ring threads", "ring thread 116", "p threadIdx.x", "ring thread 9999"});
  EXPECT_THAT(
      text,
      AllOf(HasSubstr("$1 = 42\n"),
            ContainsRegex("\\* 103 +block 0 thread 7 of hang +polling +" + find_location("polls")),
            ContainsRegex("104-159 +block 0 thread 8 of hang and 55 more +at a barrier +" +
                          find_location("is blocked")),
            ContainsRegex("is block 0 thread 20 of hang]\n#[^\n]* hang [^\n]*" +
                          find_location("is blocked")),
            HasSubstr("$2 = 20\n"), HasSubstr("Thread 9999 has no stack")));
}

TEST_F(Gdb, ShowsALoopThatNeverEntersTheSimulator) {
  EXPECT_THAT(
      run_session({write_scenario(directory_, "spin"), "--no-checks"}, {"p iteration_count"}),
      AllOf(ContainsRegex("spin \\([^\n]*" + find_location("spins")), HasSubstr("$1 = 11\n")));
}

TEST_F(Gdb, ContinuesFromTheRunningThreadAfterASwitch) {
  const std::string text =
      run_session({write_scenario(directory_, "race")}, {"ring thread 52", "p value", "continue"});
  EXPECT_THAT(text, AllOf(HasSubstr("$1 = 120\n"), HasSubstr("1 schedule")));
  EXPECT_THAT(text, Not(HasSubstr("crash")));
}

TEST_F(Gdb, ReplaysAPassingSeedForTheUsersOwnBreakpoints) {
  const std::string stop =
      "break " + find_location("sums", "pipeline.hpp") + " if threadIdx.x == 0";
  EXPECT_THAT(
      run_session({kPipeline, "--seed", "3"}, {stop, "run", "p partial", "ring threads"}, 0),
      AllOf(HasSubstr("$1 = {32, 32}\n"), ContainsRegex("thread 0 of adder +running")));
}

TEST_F(Gdb, SkipsSuppressedFindings) {
  const std::string scenario = write_scenario(
      directory_, "race", 1, "suppressions: [{kind: data-race, at: kernels.cu, reason: known}]");
  EXPECT_THAT(run_session({scenario, "--seed", "0"}, {"p $_exitcode"}, 0), HasSubstr("$1 = 0\n"));
}

TEST_F(Gdb, StopsAtAFailedAssertion) {
  EXPECT_THAT(run_session({write_scenario(directory_, "check")}, {"info locals"}),
              AllOf(ContainsRegex("check \\([^\n]*" + find_location("asserts")),
                    HasSubstr("twice = 12\n")));
}

TEST_F(Gdb, ReportsThatOnlyTheOptimizedBuildFails) {
  directory_.write("k.cu", "__global__ void k() {\n#ifdef __OPTIMIZE__\n  __trap();\n#endif\n}\n");
  const std::string scenario =
      directory_.write("k.yaml", "source: k.cu\nsteps: [launch: {kernel: k, grid: 1, block: 1}]\n");
  EXPECT_THAT(
      run_session({scenario}, {"p $_exitcode"}),
      AllOf(HasSubstr("Without optimization, none of 200 schedules"), HasSubstr("$1 = 0\n")));
}

TEST_F(Gdb, IsNotStartedWhenNothingFailsAndNoSeedIsGiven) {
  EXPECT_THAT(run_session({kPipeline, "--schedules", "2"}, {"echo started"}, 0),
              AllOf(HasSubstr("Nothing failed."), Not(HasSubstr("started"))));
}

}  // namespace
}  // namespace ring::test
