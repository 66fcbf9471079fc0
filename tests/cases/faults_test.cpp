// Runs `ringsim` on each scenario in tests/cases/faults. Comment lines give the expected result:
//
//   # expect: KIND       `pass`, `error`, `deterministic`, or finding kinds joined by ` or `
//   # at: FILE:LINE...   lines that the finding's sites include
//   # report: TEXT       text that the report or error contains; may be repeated
//   # compiler: NAME     the only host compiler to use; by default, g++ and clang++-22
//                        With `nvcc`, the scenario runs through the PTX front end.
//
// A scenario whose source tests the macro BUG must pass without it, and give that result with it.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <ranges>
#include <set>

#include "tests/support/support.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;

struct FaultCase {
  fs::path scenario;
  std::string compiler;
};

void PrintTo(const FaultCase& each, std::ostream* out) { *out << each.scenario; }

std::vector<std::string> split_text(std::string_view text, std::string_view separator) {
  return std::views::split(text, separator) | std::ranges::to<std::vector<std::string>>();
}

std::vector<std::string> read_directives(const fs::path& scenario, const std::string& name) {
  const std::string prefix = "# " + name + ": ";
  std::vector<std::string> values;
  for (const std::string& line : split_text(read_file(scenario).value(), "\n"))
    if (line.starts_with(prefix)) values.push_back(line.substr(prefix.size()));
  return values;
}

std::vector<FaultCase> list_cases() {
  std::error_code error;  // GoogleTest fails a suite that has no cases
  const std::set<fs::path> files(fs::directory_iterator("tests/cases/faults", error), {});
  std::vector<FaultCase> cases;
  for (const fs::path& file : files) {
    if (file.extension() != ".yaml") continue;
    std::vector<std::string> compilers = read_directives(file, "compiler");
    if (compilers.empty()) compilers = {"g++", "clang++-22"};
    for (const std::string& compiler : compilers) cases.push_back({file, compiler});
  }
  return cases;
}

class Fault : public testing::TestWithParam<FaultCase> {
 protected:
  static auto run_scenario(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {RINGSIM_TOOL, GetParam().scenario, "--format", "json"});
    const bool uses_ptx = GetParam().compiler == "nvcc";
    arguments.insert(arguments.end(), {"--frontend", uses_ptx ? "ptx" : "source"});
    return run_program(
        {.arguments = arguments, .environment = {{"CXX", uses_ptx ? "g++" : GetParam().compiler}}});
  }

  static bool has_bug_macro() {
    return std::ranges::any_of(std::array{".cu", ".cuh"}, [](const char* extension) {
      const fs::path source = fs::path(GetParam().scenario).replace_extension(extension);
      return read_file(source).value_or("").contains("def BUG");
    });
  }

  static void expect_result(const std::string& expected,
                            const std::vector<std::string>& arguments) {
    const auto result = run_scenario(arguments);
    SCOPED_TRACE(result.out + result.err);
    if (expected == "deterministic") {
      EXPECT_LE(result.status, 1);
      for (int repeat = 0; repeat < 4; ++repeat) EXPECT_EQ(run_scenario(arguments).out, result.out);
      return;
    }
    ASSERT_EQ(result.status, expected == "pass" ? 0 : expected == "error" ? 2 : 1);
    if (expected == "pass") return;
    std::string report = result.out + result.err;
    if (expected != "error") {
      const nlohmann::json finding = nlohmann::json::parse(result.out).at("findings").at(0);
      EXPECT_THAT(split_text(expected, " or "),
                  testing::Contains(finding.at("kind").get<std::string>()));
      std::set<std::string> lines;
      for (const nlohmann::json& site : finding.at("sites"))
        lines.insert(site.at("file").get<fs::path>().filename().string() + ":" +
                     site.at("line").dump());
      for (const std::string& directive : read_directives(GetParam().scenario, "at"))
        EXPECT_THAT(lines, testing::IsSupersetOf(split_text(directive, " ")));
      report = finding.at("message");
    }
    for (const std::string& text : read_directives(GetParam().scenario, "report"))
      EXPECT_THAT(report, testing::HasSubstr(text));
  }
};

TEST_P(Fault, HasTheExpectedResult) {
  if (!find_program(GetParam().compiler))
    GTEST_SKIP() << GetParam().compiler << " is not installed";
  const std::string expected = read_directives(GetParam().scenario, "expect").at(0);
  if (!has_bug_macro()) return expect_result(expected, {});
  expect_result("pass", {});
  expect_result(expected, {"-D", "BUG"});
}

INSTANTIATE_TEST_SUITE_P(Cases, Fault, testing::ValuesIn(list_cases()), [](const auto& info) {
  return info.param.scenario.stem().string() + (info.param.compiler == "g++"    ? "_gcc"
                                                : info.param.compiler == "nvcc" ? "_nvcc"
                                                                                : "_clang");
});

}  // namespace
}  // namespace ring::test
