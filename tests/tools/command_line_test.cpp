// The program as a user runs it.
#include <format>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/support.hpp"

namespace ring {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CommandLine : public testing::Test {
 protected:
  /// Writes NAME.yaml, which launches `run_mode` in one mode. What follows starts on line 5.
  void write(const std::string& name, const std::string& mode, const std::string& shape,
             const std::string& rest = "") const {
    directory_.write(name + ".yaml",
                     std::format("source: '{}/tests/tools/sources/kernels.cu'\n"
                                 "buffers: {{out: {{type: u32, count: 4, fill: 0}}}}\nsteps:\n"
                                 "  - launch: {{kernel: run_mode, {}, args: [{}, out]}}\n{}\n",
                                 std::filesystem::current_path().string(), shape, mode, rest));
  }

  /// Runs a shell command, with ringsim on its PATH.
  Outcome run(const std::string& command) const {
    const std::string programs = std::filesystem::path(RINGSIM_PROGRAM).parent_path();
    return run_program({.arguments = {"sh", "-c", command},
                        .directory = directory_.path(),
                        .environment = {{"PATH", programs + ':' + std::getenv("PATH")},
                                        {"TERM", "xterm"},
                                        {"NO_COLOR", ""}},
                        .limit = std::chrono::minutes(2)});
  }

  const test::TemporaryDirectory directory_;
};

TEST_F(CommandLine, ExampleHandlerAndScenarioPass) {
  std::filesystem::copy("scenarios/add_up.hpp", directory_.path());
  directory_.write(
      "add_up.yaml",
      R"(source: add_up.hpp            # relative to this file; a kernel or a launch may name its own
kernels:                      # ring kernels, resident from the first step to the last
  - id: adder
    handler: add_up
    block_size: 32            # also shared_bytes, domain, and every RingKernelConfig field
    state: {running: 100}
steps:
  - send: {to: adder, message: {count: 3, values: [1, 2, 3]}}
  - receive: {from: adder, expect: {batch: 6, running: 106}}
  - send: {to: adder, message: {count: 1, values: [1]}, repeat: 5000}
  - receive: {from: adder, count: 5000, expect: {batch: 1}}
)");
  const Outcome outcome = run("ringsim add_up.yaml --format json");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const json report = json::parse(outcome.out);
  EXPECT_LT(report["schedules"], 200) << "the default run stops at the work budget";
  EXPECT_GE(report["schedules"], 20);
  EXPECT_EQ(report["scenarios"][0]["kernels"][0]["replies"], 5001);

  EXPECT_THAT(run("head -8 add_up.yaml > one.yaml; ringsim one.yaml --replies --seed 0").out,
              HasSubstr("reply to message 1: {batch: 6, running: 106}"));
}

TEST_F(CommandLine, InitWritesAScenarioThatPassesAndOverwritesNothing) {
  const Outcome outcome = run("ringsim init 'my café' && ringsim 'my café/scenario.yaml' --seed 1");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(json::parse(read_file(directory_ / "my café/scenario.schema.json").value())["type"],
            "object");
  directory_.write("handler_test.cpp", "mine");
  EXPECT_EQ(run("ringsim init").status, 2);
  EXPECT_EQ(read_file(directory_ / "handler_test.cpp"), "mine");
  EXPECT_FALSE(exists(directory_ / "handler.hpp"));
}

TEST_F(CommandLine, EachVerdictHasItsExitStatus) {
  write("pass", "Tickets", "grid: 2");
  write("race", "Race", "block: 2");
  write("endless", "Count", "block: 1");
  write("wrong", "Racy", "block: 1");
  EXPECT_EQ(run("ringsim pass.yaml").out, "pass.yaml: pass, 200 schedules\n");
  EXPECT_EQ(run("ringsim race.yaml").status, 1);
  EXPECT_EQ(run("ringsim race.yaml --no-checks").status, 0);
  EXPECT_EQ(run("ringsim endless.yaml --max-steps 1000").status, 3);
  EXPECT_EQ(run("ringsim endless.yaml race.yaml pass.yaml --max-steps 1000").status, 1);
  const Outcome outcome = run("ringsim wrong.yaml pass.yaml");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("wrong.yaml:4: "), HasSubstr("did you mean 'Race'?")));
  EXPECT_THAT(outcome.out, HasSubstr("pass.yaml: pass"));
  EXPECT_EQ(run("ringsim pass.yaml > /dev/full").status, 2);
}

TEST_F(CommandLine, UsageErrorExitsWithStatusTwo) {
  write("pass", "Tickets", "grid: 2");
  for (const char* options :
       {"--seed -1", "--seed x", "--schedules 0", "--shard 3/2", "--shard 1", "--shard 0/0",
        "--format yaml", "--jobs 1e6", "--nonsense", "none.yaml"}) {
    const Outcome outcome = run(std::format("ringsim pass.yaml {}", options));
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_NE(outcome.err, "") << options;
  }
  EXPECT_EQ(run("ringsim").status, 2);
  EXPECT_THAT(run("ringsim --help").out, HasSubstr("ringsim init"));
}

TEST_F(CommandLine, OptionsMayComeBeforeTheCommand) {
  ASSERT_EQ(run("ringsim init").status, 0);
  const Outcome before =
      run("ringsim --format json --no-checks -D init fuzz --schedules 3 scenario.yaml");
  EXPECT_EQ(before.status, 0) << before.err;
  EXPECT_THAT(before.out, HasSubstr("3 generated cases"));
  EXPECT_THAT(run("ringsim --against none diff scenario.yaml").err, HasSubstr("cannot read none"));
  EXPECT_THAT(run("ringsim -- init").err, HasSubstr("cannot read init"));
}

TEST_F(CommandLine, AShrunkCaseQuotesNamesAndTextsThatParseAsNull) {
  directory_.write("odd.hpp", R"(#include <cassert>
    #include <ringsim/ring.hpp>
    struct Odd { int null; char words[2][2]; };
    __device__ void h(ring::RingContext&, const Odd& odd) { assert(odd.words[1][0] != '0'); })");
  directory_.write("odd.yaml", "source: odd.hpp\nkernels: [{handler: h, block_size: 1}]");
  const Outcome outcome = run("ringsim fuzz odd.yaml -o found.yaml");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("odd.hpp:4: assertion"),
                                 HasSubstr(R"({"null": 0, words: ["", 0]})")));
}

TEST_F(CommandLine, NoOutputReplacesAnInput) {
  ASSERT_EQ(run("ringsim init && cp scenario.yaml other.yaml && cksum * > .sums").status, 0);
  for (const auto& [arguments, cause] :
       {std::pair("record scenario.yaml -o ./scenario.yaml", "would replace an input"),
        {"record scenario.yaml -o absent/recording", "a directory that exists"},
        {"fuzz scenario.yaml -o handler.hpp", "would replace an input"},
        {"scenario.yaml --save-schedule scenario.yaml", "would replace an input"},
        {"scenario.yaml --trace handler.hpp", "would replace an input"},
        {"--html *.yaml", "not the scenario other.yaml"}}) {
    const Outcome outcome = run(std::format("ringsim {}", arguments));
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
  }
  EXPECT_EQ(run("cksum *").out, read_file(directory_ / ".sums"));
}

TEST_F(CommandLine, OutputIsWrittenAtomicallyThroughASymlink) {
  write("pass", "Tickets", "grid: 2");
  const std::string draw = "ringsim pass.yaml --seed 0 --html link.html";
  ASSERT_EQ(run("echo old > page.html; ln -s page.html link.html; " + draw).status, 0);
  EXPECT_TRUE(is_symlink(directory_ / "link.html"));
  EXPECT_THAT(read_file(directory_ / "page.html").value(), HasSubstr("</html>"));

  const Outcome full = run("echo old > page.html; trap '' XFSZ; ulimit -f 1; " + draw);
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("cannot write page.html"));
  EXPECT_EQ(run("ls; cat page.html").out, "link.html\npage.html\npass.yaml\nold\n");
}

TEST_F(CommandLine, TheReplayCommandShowsTheSameFinding) {
  write("it's é", "Value", "block: 1", "  - check: {buffer: out, equals: 1}\ndefines: {VALUE: 1}");
  EXPECT_EQ(run("ringsim it*.yaml").status, 0);
  const json first = json::parse(run("ringsim -D 'VALUE=2 * 3' it*.yaml --format json").out);
  const json& finding = first["findings"][0];
  EXPECT_EQ(finding["kind"], "expectation");
  EXPECT_EQ(finding["sites"][0]["file"], "it's é.yaml");
  EXPECT_EQ(finding["sites"][0]["line"], 5);
  EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr("out[0]: expected 1, actual 6"));
  EXPECT_EQ(json::parse(run(finding["replay"].get<std::string>() + " --format json").out), first);
}

TEST_F(CommandLine, OutputIsDeterministicForAnyJobCount) {
  write("order", "Tickets", "grid: 3", "  - check: {buffer: out, equals: [3, 0, 1, 2]}");
  const Outcome first = run("ringsim order.yaml");
  EXPECT_EQ(first.status, 1);
  EXPECT_EQ(run("ringsim order.yaml").out, first.out);
  EXPECT_EQ(run("ringsim order.yaml --jobs 3").out, first.out);
  EXPECT_THAT(run("ringsim order.yaml --stats").out, HasSubstr("schedules/s"));
}

TEST_F(CommandLine, DeviceOutputIsShownOnceAndStaysTextInEveryFormat) {
  write("<say>", "Print", "block: 1");
  EXPECT_EQ(run("ringsim ./*.yaml --jobs 2").out,
            "say \"<&>\" \xff\x01\n./<say>.yaml: pass, 200 schedules\n");
  EXPECT_EQ(json::parse(run("ringsim ./*.yaml --format json").out)["scenarios"][0]["output"],
            "say \"<&>\" \uFFFD\x01\n");
  EXPECT_THAT(run("ringsim ./*.yaml --format junit").out,
              AllOf(HasSubstr("say &quot;&lt;&amp;&gt;&quot; \uFFFD\uFFFD\n"),
                    HasSubstr(R"(name="./&lt;say&gt;.yaml")")));
}

TEST_F(CommandLine, JunitCountsFailuresAndErrors) {
  write("pass", "Tickets", "grid: 2");
  write("race", "Race", "block: 2");
  EXPECT_THAT(
      run("ringsim pass.yaml race.yaml none.yaml --format junit").out,
      AllOf(HasSubstr(R"(tests="3" failures="1" errors="1")"),
            HasSubstr(R"(<failure type="data-race")"), HasSubstr(R"(<error type="bad-input")")));
}

TEST_F(CommandLine, ColorIsForTerminalsAndRespectsNoColor) {
  write("race", "Race", "block: 2");
  const std::string on_terminal = "script -qc 'ringsim race.yaml' /dev/null";
  EXPECT_THAT(run(on_terminal).out, HasSubstr("\033[1;31mdata-race"));
  EXPECT_THAT(run("NO_COLOR=1 " + on_terminal).out,
              AllOf(HasSubstr("data-race"), Not(HasSubstr("\033[1"))));
  EXPECT_THAT(run("ringsim race.yaml").out, Not(HasSubstr("\033")));
}

TEST_F(CommandLine, CtrlCReportsWhatWasCovered) {
  write("pass", "Tickets", "grid: 2");
  write("endless", "Count", "block: 1");
  run("ringsim pass.yaml --seed 0");
  for (const char* arguments : {"pass.yaml", "pass.yaml --jobs 2", "endless.yaml"}) {
    const Outcome outcome = run(test::make_interrupt_script(std::format("ringsim {}", arguments)));
    EXPECT_EQ(outcome.status, 3) << arguments;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("Interrupted after "), HasSubstr("inconclusive")));
  }
}

TEST_F(CommandLine, AMatrixRunsEachCombinationAndTheReplayCommandSelectsOne) {
  write("m", "Race", "grid: '${GRID}', block: '${BLOCK}'", "matrix: {GRID: [1], BLOCK: [1, 2]}");
  const Outcome outcome = run("ringsim m.yaml --schedules 3");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("m.yaml [GRID=1 BLOCK=1]: pass"),
                                 HasSubstr("m.yaml [GRID=1 BLOCK=2]: fail"),
                                 HasSubstr("ringsim m.yaml --set GRID=1 --set BLOCK=2 --seed 0")));
  EXPECT_EQ(run("ringsim m.yaml --set BLOCK=1 --seed 0").out,
            "m.yaml [GRID=1 BLOCK=1]: pass, 1 schedule\n");
  EXPECT_THAT(run("ringsim m.yaml --set BLOCK=2000").err,
              HasSubstr("in m.yaml [GRID=1 BLOCK=2000]"));
  EXPECT_EQ(run("ringsim m.yaml --set BLOK=1").status, 2);
}

TEST_F(CommandLine, ATimeoutEndsTheRunWithItsResultsAndProgressIsOnlyForTerminals) {
  write("pass", "Tickets", "grid: 2");
  write("endless", "Count", "block: 1");
  run("ringsim pass.yaml --seed 0");
  const Outcome passed = run("ringsim pass.yaml --schedules 1e12 --timeout 2");
  EXPECT_EQ(passed.status, 0);
  EXPECT_THAT(passed.out, HasSubstr("schedules (timeout reached)"));
  EXPECT_EQ(passed.err, "");
  const Outcome unfinished =
      run("script -eqc 'ringsim endless.yaml --max-steps 1e15 --timeout 1.5' /dev/null");
  EXPECT_EQ(unfinished.status, 3);
  EXPECT_THAT(unfinished.out, AllOf(HasSubstr("\r\033[Kendless.yaml: 0 of 200 schedules, "),
                                    HasSubstr("Timed out after 0 of 200")));
  EXPECT_EQ(run("ringsim pass.yaml --timeout -1").status, 2);
}

TEST_F(CommandLine, EmitCudaWritesAFileAndItsMakeRule) {
  ASSERT_EQ(run("ringsim init 'a b'").status, 0);
  const Outcome outcome = run("ringsim emit-cuda 'a b/scenario.yaml' -o out.cu --depfile out.d");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(read_file(directory_ / "out.cu"), run("ringsim emit-cuda 'a b/scenario.yaml'").out);
  EXPECT_THAT(read_file(directory_ / "out.d").value(),
              AllOf(testing::StartsWith("out.cu: "), HasSubstr("a\\ b/scenario.yaml"),
                    HasSubstr("a\\ b/handler.hpp")));
}

TEST_F(CommandLine, ShardsUnderGnuParallelFindTheSameFirstSeed) {
  if (!find_program("parallel")) GTEST_SKIP() << "GNU parallel is not installed";
  write("order", "Tickets", "grid: 3", "  - check: {buffer: out, equals: [3, 0, 1, 2]}");
  const json whole = json::parse(run("ringsim order.yaml --schedules 1000 --format json").out);
  const Outcome outcome =
      run("HOME=$PWD parallel 'ringsim order.yaml --schedules 1000 --shard {}/4 "
          "--format json > shard-{}.json' ::: 1 2 3 4");
  EXPECT_EQ(outcome.status, 4) << "it counts the shards that failed\n" << outcome.err;
  json lowest;
  for (int shard = 1; shard <= 4; ++shard) {
    const json report =
        json::parse(read_file(directory_ / std::format("shard-{}.json", shard)).value());
    const json& finding = report["findings"][0];
    if (lowest.is_null() || finding["seed"] < lowest["seed"]) lowest = finding;
  }
  EXPECT_EQ(lowest, whole["findings"][0]);
}

}  // namespace
}  // namespace ring
