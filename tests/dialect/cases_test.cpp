// Runs `ringsim` on the scenarios of tests/cases, as a user would, with each compiler.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <iterator>
#include <set>
#include <sstream>

#include "tests/support/support.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;

struct Case {
  std::string scenario, compiler;
};

void PrintTo(const Case& test_case, std::ostream* out) {
  *out << test_case.scenario << ", " << test_case.compiler;
}

std::vector<Case> list_cases(const fs::path& directory) {
  std::set<fs::path> scenarios;
  std::error_code ignored;  // GoogleTest fails a suite that has no cases
  for (const fs::path& file : fs::directory_iterator(directory, ignored)) {
    if (file.extension() == ".yaml") scenarios.insert(file);
  }
  std::vector<Case> cases;
  for (const fs::path& scenario : scenarios) {
    cases.insert(cases.end(), {{scenario, "g++"}, {scenario, "clang++-22"}});
  }
  return cases;
}

std::string get_test_name(const testing::TestParamInfo<Case>& info) {
  return fs::path(info.param.scenario).stem().string() +
         (info.param.compiler == "g++" ? "_gcc" : "_clang");
}

class Scenario : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    if (!find_program(GetParam().compiler))
      GTEST_SKIP() << GetParam().compiler << " is not installed";
  }

  static Outcome run_scenario(std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(),
                     {RINGSIM_TOOL, GetParam().scenario, "--frontend", "source"});
    return run_program({.arguments = arguments, .environment = {{"CXX", GetParam().compiler}}});
  }

  static void expect_to_pass() {
    const Outcome outcome = run_scenario();
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

  /// The words after `label` on its line of the scenario.
  static std::vector<std::string> read_expectation(const std::string& label) {
    const std::string text = read_file(GetParam().scenario).value();
    const std::size_t start = text.find(label);
    if (start == std::string::npos) throw Error("the scenario lacks a line with " + label);
    std::istringstream words(
        text.substr(start, text.find('\n', start) - start).substr(label.size()));
    return {std::istream_iterator<std::string>(words), {}};
  }
};

class Conformance : public Scenario {};
class Bug : public Scenario {};

TEST_P(Conformance, GivesItsDefinedResultAndNoFinding) { expect_to_pass(); }

TEST_P(Bug, IsNotReportedOnceFixed) { expect_to_pass(); }

TEST_P(Bug, IsReportedAsItsKindAtItsLines) {
  if (GetParam().compiler != "g++" && GetParam().scenario.ends_with("/misaligned_vector.yaml"))
    GTEST_SKIP() << "clang++ 22 does not instrument the alignment of struct copies";
  const Outcome outcome = run_scenario({"-D", "BUG", "--format", "json"});
  ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  const nlohmann::json finding = nlohmann::json::parse(outcome.out).at("findings").at(0);
  std::set<std::string> lines;
  for (const nlohmann::json& site : finding.at("sites")) {
    lines.insert(site.at("file").get<fs::path>().filename().string() + ":" +
                 site.at("line").dump());
  }
  EXPECT_EQ(finding.at("kind"), read_expectation("# With -D BUG:").at(0)) << outcome.out;
  EXPECT_THAT(lines, testing::IsSupersetOf(read_expectation("# At:"))) << outcome.out;
}

INSTANTIATE_TEST_SUITE_P(Cases, Conformance,
                         testing::ValuesIn(list_cases("tests/cases/conformance")), get_test_name);
INSTANTIATE_TEST_SUITE_P(Cases, Bug, testing::ValuesIn(list_cases("tests/cases/bugs")),
                         get_test_name);

}  // namespace
}  // namespace ring::test
