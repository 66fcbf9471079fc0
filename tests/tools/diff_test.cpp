// The `diff` command and the GPU worker, with the simulator as a mock GPU.
#include "host/scenario/gpu/diff.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <format>
#include <thread>

#include <gmock/gmock.h>

#include "host/scenario/gpu/recording.hpp"
#include "host/scenario/run/plan.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using testing::HasSubstr;

class OtherState : public testing::Test {
 protected:
  /// Records a run whose state ends as 1000.
  void record_ignoring(const std::string& ignore) const {
    const Plan plan = make_plan(read_scenario(directory_.write(
        "s.yaml",
        std::format("source: '{}/tests/tools/sources/handlers.hpp'\n"
                    "kernels: [{{id: echo, handler: echo, block_size: 2, ignore: [{}]}}]\n",
                    std::filesystem::current_path().string(), ignore))));
    GpuRun run{"Mock", "0", record_in_simulator(plan)};
    store_integer(*get_builtin_type("i32"), run.outcome.transcript.kernels.at(0).state.data(),
                  1000);
    directory_.write("s.recording", format_recording(plan, run));
  }

  ring::Outcome diff_ignoring(const std::string& ignore) const {
    record_ignoring(ignore);
    return run_program({{RINGSIM_PROGRAM, "diff", "s.yaml", "--against", "s.recording", "--seed",
                         "5", "--schedules", "2"},
                        directory_.path()});
  }

  const test::TemporaryDirectory directory_;
};

TEST_F(OtherState, IsAMismatchWhoseReplayRunsTheSameSchedules) {
  const ring::Outcome outcome = diff_ignoring("");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("handlers.hpp:18: mismatch in echo's state.sum"));
  EXPECT_THAT(outcome.out, HasSubstr("--against s.recording --schedules 2 --seed 5\n"));
}

TEST_F(OtherState, PassesWhereItsFieldIsIgnored) { EXPECT_EQ(diff_ignoring("sum").status, 0); }

TEST_F(OtherState, IsNotReportedAsAMismatchAfterCtrlC) {
  record_ignoring("");
  const ring::Outcome outcome = run_program(
      {.arguments = {"sh", "-c",
                     test::make_interrupt_script("\"$0\" diff s.yaml --against s.recording"),
                     RINGSIM_PROGRAM},
       .directory = directory_.path(),
       .limit = std::chrono::minutes(2)});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("Interrupted after "));
  EXPECT_THAT(outcome.out, HasSubstr("nothing was compared"));
}

TEST(GpuWorker, EndsItsCompilerWhenRingsimIsKilled) {
  const test::TemporaryDirectory directory;
  const auto killed_while_compiling = [&] {
    const std::string script = std::format("echo $$ > pid; kill -KILL {}; exec sleep 20", getpid());
    run_in_worker(
        [&] {
          run_program({{"sh", "-c", script}, directory.path()});
          return GpuRun{};
        },
        60);
  };
  EXPECT_EXIT(killed_while_compiling(), testing::KilledBySignal(SIGKILL), "");
  const pid_t compiler = std::stoi(read_file(directory / "pid").value());
  for (int attempt = 0; attempt < 500 && kill(compiler, 0) == 0; ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_NE(kill(compiler, 0), 0);
}

}  // namespace
}  // namespace ring
