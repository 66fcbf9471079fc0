// Report formats, on reports that are built in memory.
#include "host/report/format.hpp"

#include <filesystem>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace ring {
namespace {

using Json = nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

SourceLine make_line(const char* file, unsigned line) {
  return {std::filesystem::absolute(file), line};
}

/// A race between a write in a library helper and a read in the kernel.
Report make_race_report() {
  const SourceLine call = make_line("my kernel,1.cu", 12), read = make_line("my kernel,1.cu", 21);
  const Site::Thread thread{
      .kind = Site::Thread::Kind::device, .block_index = {0}, .thread_index = {3}, .id = 35};
  return {
      .name = "s.yaml",
      .verdict = Verdict::fail,
      .schedule_count = 3,
      .findings = {{.kind = FindingKind::data_race,
                    .subject = "on out[3]",
                    .sites = {{Site::Operation::write,
                               thread,
                               call,
                               {{"std::swap", {"/library/move.h", 7}, StackFrame::Origin::library},
                                {"kernel", call}}},
                              {Site::Operation::read, thread, read, {{"kernel", read}}}},
                    .notes = {"100% {x: 1}"},
                    .seed = 2}},
      .replay_command = "ringsim s.yaml",
      .output = "::set-env injected\n",
      .counterexample = Counterexample{.steps = {{"block 0 thread 3 starts"}, {"it reads", read}}}};
}

std::string format_as(std::string_view format, const std::vector<Report>& reports) {
  return get_report_format(format).format(reports, {});
}

const Report kInvalidReport{.name = "bad.yaml",
                            .error = Error(make_line("bad.yaml", 4), "unknown key")};
const Report kInconclusiveReport{.name = "slow.yaml", .verdict = Verdict::inconclusive};

TEST(JsonFormat, EverySiteHasItsStackInnermostFirst) {
  const Json site = Json::parse(format_as("json", {make_race_report()}))["findings"][0]["sites"][0];
  EXPECT_EQ(site["line"], 12);
  EXPECT_EQ(site["stack"],
            Json::parse(R"([{"function": "std::swap", "file": "/library/move.h", "line": 7},
                                           {"function": "kernel", "file": "my kernel,1.cu", "line": 12}])"));
}

TEST(TextFormat, VerdictNamesTheMatrixSettingsAndTheEarlyStop) {
  const Report report{.name = "s.yaml",
                      .settings = {"A=1", "B=x"},
                      .schedule_count = 20,
                      .early_stop = EarlyStop::timeout};
  EXPECT_EQ(format_as("text", {report}),
            "s.yaml [A=1 B=x]: pass, 20 schedules (timeout reached)\n");
}

TEST(SarifFormat, ResultHasBothAccessesTheirStacksAndTheCounterexample) {
  const Json log = Json::parse(format_as("sarif", {make_race_report()}));
  EXPECT_EQ(log["version"], "2.1.0");
  const Json& result = log["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], log["runs"][0]["tool"]["driver"]["rules"][0]["id"]);
  EXPECT_EQ(result["level"], "error");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("100% {{x: 1}}"));
  EXPECT_EQ(
      result["locations"][0]["physicalLocation"],
      Json::parse(
          R"({"artifactLocation": {"uri": "my%20kernel%2C1.cu"}, "region": {"startLine": 21}})"));
  ASSERT_EQ(result["relatedLocations"].size(), 2);
  EXPECT_EQ(result["relatedLocations"][0]["message"]["text"], "write by block 0 thread 3");
  ASSERT_EQ(result["stacks"].size(), 2);
  const Json& frame = result["stacks"][0]["frames"][0]["location"];
  EXPECT_EQ(frame["physicalLocation"]["artifactLocation"]["uri"], "file:///library/move.h");
  EXPECT_EQ(frame["logicalLocations"][0]["fullyQualifiedName"], "std::swap");
  EXPECT_EQ(result["codeFlows"][0]["threadFlows"][0]["locations"].size(), 2);
}

TEST(SarifFormat, OnlyACompleteRunIsASuccessfulInvocation) {
  const auto get_run = [](const Report& report) {
    return Json::parse(format_as("sarif", {report}))["runs"][0];
  };
  const Json passed = get_run({.name = "s.yaml"});
  EXPECT_EQ(passed["results"], Json::array());
  EXPECT_EQ(passed["invocations"][0]["executionSuccessful"], true);
  for (const Report& report : {kInvalidReport, kInconclusiveReport}) {
    const Json invocation = get_run(report)["invocations"][0];
    EXPECT_EQ(invocation["executionSuccessful"], false);
    EXPECT_THAT(invocation["toolExecutionNotifications"][0]["message"]["text"].get<std::string>(),
                StartsWith(report.name));
  }
}

TEST(GithubFormat, EscapesAnnotationsAndOmitsDeviceOutput) {
  const std::string text = format_as("github", {make_race_report()});
  EXPECT_THAT(text, StartsWith("::error file=my kernel%2C1.cu,line=21,title=data-race::my "
                               "kernel,1.cu:21: data-race on out[3]%0A"));
  EXPECT_THAT(text, HasSubstr("100%25"));
  EXPECT_THAT(text, EndsWith("--seed 2\ns.yaml: fail, 1 finding, 3 schedules\n"));
  EXPECT_THAT(text, Not(HasSubstr("injected")));
}

TEST(GithubFormat, AnnotatesInvalidInputAndInconclusiveRuns) {
  EXPECT_EQ(format_as("github", {kInvalidReport, kInconclusiveReport}),
            "::error file=bad.yaml,line=4,title=bad-input::unknown key\n"
            "::warning file=slow.yaml,title=inconclusive::slow.yaml: inconclusive\n"
            "slow.yaml: inconclusive\n");
}

}  // namespace
}  // namespace ring
