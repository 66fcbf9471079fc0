// The search options, as a user gives them.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <set>

#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Arguments = std::vector<std::string>;

const std::string kLostUpdate = "tests/cases/bugs/lost_update.yaml";

Outcome run(Arguments arguments) {
  arguments.insert(arguments.begin(), RINGSIM_PROGRAM);
  return run_program({.arguments = arguments, .limit = std::chrono::minutes(2)});
}

json run_failing(const std::string& scenario, Arguments arguments = {}) {
  arguments.insert(arguments.end(), {scenario, "-D", "BUG", "--format", "json"});
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  return json::parse(outcome.out);
}

json get_counterexample(const json& report) { return report.at("scenarios").at(0).at("story"); }

void expect_error(const Arguments& arguments, const std::string& message) {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 2) << outcome.out;
  EXPECT_THAT(outcome.err, HasSubstr(message));
}

TEST(StrategyOption, IsPartOfTheReplayCommand) {
  const json finding = run_failing(kLostUpdate, {"--strategy", "pct"}).at("findings").at(0);
  const std::string seed = finding.at("seed").dump();
  EXPECT_EQ(finding.at("replay"),
            "ringsim " + kLostUpdate + " -D BUG --strategy pct --seed " + seed);
  EXPECT_EQ(run_failing(kLostUpdate, {"--strategy", "pct", "--seed", seed}).at("findings").at(0),
            finding);
}

TEST(Counterexample, OfALostUpdateIsOnePreemptionOrOneStaleRead) {
  const json counterexample = get_counterexample(run_failing(kLostUpdate));
  EXPECT_EQ(
      counterexample.at("preemptions").get<int>() + counterexample.at("stale_reads").get<int>(), 1)
      << counterexample;
  EXPECT_EQ(counterexample.at("steps").at(0).at("file"), "tests/cases/bugs/lost_update.cu");
  EXPECT_EQ(counterexample.at("steps").at(0).at("line"), 7);
}

TEST(Counterexample, NamesAStaleRead) {
  const json counterexample =
      get_counterexample(run_failing("tests/cases/bugs/store_buffering.yaml"));
  EXPECT_EQ(counterexample.at("preemptions"), 0);
  EXPECT_EQ(counterexample.at("stale_reads"), 1);
  EXPECT_THAT(counterexample.dump(), HasSubstr("reads a stale 0 from out["));
}

TEST(Counterexample, IsShortThoughHundredsOfThreadsRanAtRandom) {
  const json counterexample = get_counterexample(run_failing(
      "tests/cases/hard/early_quiet.yaml", {"--strategy", "random", "--schedules", "20000"}));
  EXPECT_LE(counterexample.at("preemptions"), 3) << counterexample;
  EXPECT_LE(counterexample.at("steps").size(), 12U) << counterexample;
}

TEST(Counterexample, IsOmittedIfTheDefaultScheduleFails) {
  const std::string scenario = "tests/cases/bugs/missing_barrier.yaml";
  EXPECT_FALSE(run_failing(scenario).at("scenarios").at(0).contains("story"));
  EXPECT_THAT(run_failing(scenario, {"--shrink"}).dump(), HasSubstr("needs no special schedule"));
}

TEST(Counterexample, IsTheSameForAnyNumberOfJobs) {
  const Arguments arguments{"tests/cases/hard/flipped_twice.yaml", "-D", "BUG", "-j", "2"};
  const std::string serial = run({arguments.begin(), arguments.end() - 2}).out;
  EXPECT_THAT(serial, HasSubstr("and is preempted"));
  EXPECT_EQ(run(arguments).out, serial);
}

TEST(ExhaustiveOption, PassesOnlyWhenEveryScheduleIsCovered) {
  const std::string scenario = "tests/cases/bugs/store_buffering.yaml";
  const auto expect = [&](Arguments arguments, int status, const std::string& message) {
    arguments.insert(arguments.end(), {scenario, "--exhaustive"});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(message));
  };
  expect({}, 0, "Every schedule is covered.");
  expect({"--schedules", "2"}, 3, "Not every schedule is covered.");
  expect({"--preemptions", "0"}, 3, "at most 0 preemptions is covered");
  expect({"-D", "BUG"}, 1, "Replay: ringsim " + scenario + " -D BUG --exhaustive\n");
}

TEST(SearchOptions, AreRejectedIfContradictory) {
  expect_error({kLostUpdate, "--preemptions", "1"}, "needs --exhaustive");
  expect_error({kLostUpdate, "--exhaustive", "--strategy", "pct"}, "only one of");
  expect_error({kLostUpdate, "--exhaustive", "--no-checks"}, "cannot be combined with");
  expect_error({kLostUpdate, "--replay", "absent.schedule"}, "cannot read the schedule");
  expect_error({kLostUpdate, "--strategy", "fair"}, "fair");
}

class HardCase : public testing::TestWithParam<std::string> {};

TEST_P(HardCase, IsFoundAtItsLineAndNotOnceFixed) {
  const std::string scenario = "tests/cases/hard/" + GetParam() + ".yaml";
  const json finding =
      run_failing(scenario, {"--no-shrink", "--schedules", "3000"}).at("findings").at(0);
  const json& site = finding.at("sites").at(0);
  EXPECT_THAT(
      read_file(scenario).value(),
      testing::StartsWith("# With -D BUG: " + finding.at("kind").get<std::string>() +
                          "\n# At: " + GetParam() + ".cu:" + site.at("line").dump() + "\n"));
  const Outcome fixed = run({scenario});
  EXPECT_EQ(fixed.status, 0) << fixed.out << fixed.err;
}

std::set<std::string> list_hard_cases() {
  std::set<std::string> names;
  std::error_code wrong_directory;  // GoogleTest fails a suite that has no cases
  for (const auto& entry : std::filesystem::directory_iterator("tests/cases/hard", wrong_directory))
    if (entry.path().extension() == ".yaml") names.insert(entry.path().stem());
  return names;
}

INSTANTIATE_TEST_SUITE_P(Cases, HardCase, testing::ValuesIn(list_hard_cases()),
                         [](const auto& info) { return info.param; });

class SavedSchedule : public testing::Test {
 protected:
  void expect_parse_error(const std::string& text, const std::string& message) const {
    expect_error({kLostUpdate, "-D", "BUG", "--replay", directory_.write("s", text)}, message);
  }

  const TemporaryDirectory directory_;
  const std::string file_ = directory_ / "saved";
};

TEST_F(SavedSchedule, ReplaysItsFindingAndCounterexampleWithAnyLineEnding) {
  const std::string scenario = "tests/cases/hard/two_block_mutex.yaml";
  const json counterexample =
      get_counterexample(run_failing(scenario, {"--save-schedule", file_, "--schedules", "3000"}));
  const json replayed = run_failing(scenario, {"--replay", file_});
  EXPECT_EQ(replayed.at("schedules"), 1);
  EXPECT_EQ(get_counterexample(replayed), counterexample);

  std::string windows = "\xEF\xBB\xBF";
  const std::string saved = read_file(file_).value();
  for (const char c : saved) windows += c == '\n' ? "\r\n" : std::string(1, c);
  write_file(file_, windows);
  EXPECT_EQ(run_failing(scenario, {"--replay", file_}), replayed);
}

TEST_F(SavedSchedule, StopsAtItsLineWhenTheCodeNoLongerFollowsIt) {
  run_failing(kLostUpdate, {"--save-schedule", file_});
  const Outcome outcome = run({kLostUpdate, "--replay", file_});
  EXPECT_EQ(outcome.status, 2) << outcome.out;
  EXPECT_THAT(outcome.err,
              testing::ContainsRegex("saved:[0-9]+: .*no longer follows this schedule"));
}

TEST_F(SavedSchedule, IsNotWrittenWhenNothingFails) {
  EXPECT_THAT(run({kLostUpdate, "--save-schedule", file_}).out, HasSubstr("none was saved"));
  EXPECT_FALSE(read_file(file_));
}

TEST_F(SavedSchedule, IsRejectedAtItsCorruptLine) {
  const std::string head = "ringsim-schedule 1\nseed 0\nbreadth 1024\n";
  const auto at = [](unsigned line, const std::string& message) {
    return "s:" + std::to_string(line) + ": " + message;
  };
  expect_parse_error("source: a.cu\n", at(1, "this is not a schedule"));
  expect_parse_error("ringsim-schedule 2\n", at(1, "this schedule is of version 2"));
  expect_parse_error(head, at(3, "the schedule is truncated"));
  expect_parse_error(head + "prempt at 1\n",
                     at(4, "unknown choice 'prempt'; did you mean 'preempt'"));
  expect_parse_error(head + "stale at -1\n", at(4, "'at' must be a whole number"));
  expect_parse_error(head + "stale at 1 thread 32\nend\n", at(4, "expected 'after'"));
  expect_parse_error(head + "end\nend\n", at(5, "there is more after 'end'"));
  expect_parse_error(head + "order at 1 thread 0 after 0 run 4000000000\nend\n", "is not ready");
  expect_parse_error(head + "stale at 99 thread 32 after 9 answer 1\nend\n",
                     "ends before that step");
}

}  // namespace
}  // namespace ring::test
