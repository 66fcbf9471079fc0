// Runs a directory of Dartagnan's PTX litmus tests on the simulator, and compares the outcomes with
// their published verdicts. The exit status is 1 if a forbidden outcome appeared.

#include <CLI/CLI.hpp>

#include <format>
#include <map>
#include <print>
#include <sstream>

#include <ringsim/host.hpp>

#include "host/system/files.hpp"
#include "host/system/text.hpp"
#include "tools/bench/litmus/translate.hpp"
#include "tools/bench/table.hpp"

namespace ring::litmus {
namespace {

namespace fs = std::filesystem;

struct Test {
  std::string path;
  Translation translation;
  bool allowed = false;
};

/// A row of expected.csv is `litmus/PATH,VERDICT`, and 1 means that the final clause holds.
std::vector<Test> read_tests(const fs::path& directory) {
  const fs::path list = fs::absolute(directory / "expected.csv");
  const std::optional<std::string> text = read_file(list);
  if (!text) throw Error("cannot read " + list.string());
  std::vector<Test> tests;
  std::istringstream rows(normalize_text(*text));
  unsigned line = 1;
  for (std::string row; std::getline(rows, row); ++line) {
    if (row.empty()) continue;
    if (!row.ends_with(",0") && !row.ends_with(",1")) {
      throw Error({list, line}, "expected PATH,0 or PATH,1, but the row is '" + row + "'");
    }
    std::string path = row.substr(0, row.size() - 2);
    if (path.starts_with("litmus/")) path.erase(0, path.find('/') + 1);
    const Translation translation =
        translate(directory / path, std::format("test_{}", tests.size()));
    tests.push_back({path, translation, translation.is_exists_clause == row.ends_with('1')});
  }
  return tests;
}

Source compile_tests(const std::vector<Test>& tests, const fs::path& unit) {
  SourceSpec spec{.file = unit};
  std::string text(kPreamble);
  for (const Test& test : tests) {
    text +=
        std::format("\n// {}\n{}", fs::path(test.path).filename().string(), test.translation.cuda);
    spec.kernels.push_back({std::format("test_{}", spec.kernels.size())});
  }
  write_file(unit, text);
  return Source(spec);
}

struct Observations {
  bool outcome = false, race = false;
};

/// A schedule continues after a race, so that its outcome counts too.
void run_schedule(const GlobalFunction& kernel, const Test& test, std::uint64_t seed,
                  Observations& observed) {
  Device device = simulator({.seed = seed, .keep_going = true});
  try {
    const auto cells = device.upload(test.translation.cells, {.name = "cells"});
    device.launch(kernel, test.translation.shape, cells, false);
    device.launch(kernel, {}, cells, true);
    observed.outcome |= cells.read(0, 1).front() != 0;
    device.finish();
  } catch (const Failure& failure) {
    // A spin on a weak load may be reported as a hang, after its race.
    if (device.record().findings.front().kind != FindingKind::data_race) {
      throw Error(std::format("{}, seed {}:\n{}", test.path, seed, failure.what()));
    }
  }
  observed.race |= !device.record().findings.empty();
}

constexpr const char* kViolation = "forbidden, and SEEN";
constexpr const char* kGap = "allowed, but neither reached nor reported";

const char* classify_result(const Test& test, Observations observed) {
  if (!test.allowed && observed.outcome) return kViolation;
  if (!test.allowed)
    return observed.race ? "forbidden, never seen; has a race" : "forbidden, never seen";
  if (observed.outcome) return observed.race ? "allowed, reached; has a race" : "allowed, reached";
  return observed.race ? "allowed, not reached; reported as a race" : kGap;
}

int run(int count, char** arguments) {
  fs::path directory, unit = fs::read_symlink("/proc/self/exe").replace_filename("litmus.cu");
  unsigned schedules = 1000;
  bool list = false;
  CLI::App app("Runs Dartagnan's PTX litmus tests on the simulator.");
  app.add_option("directory", directory, "Contains expected.csv and the tests that it lists")
      ->required();
  app.add_option("--schedules", schedules, "For each test")->capture_default_str();
  app.add_option("--unit", unit, "The generated CUDA file")->capture_default_str();
  app.add_flag("--list", list, "Name the tests of every row");
  CLI11_PARSE(app, count, arguments);

  const std::vector<Test> tests = read_tests(directory);
  const Source source = compile_tests(tests, unit);
  std::map<std::string, std::vector<std::string>> classes = {{kViolation, {}}, {kGap, {}}};
  for (std::size_t i = 0; i < tests.size(); ++i) {
    Observations observed;
    for (unsigned seed = 0; seed < schedules; ++seed) {
      run_schedule(source.kernels()[i], tests[i], seed, observed);
    }
    classes[classify_result(tests[i], observed)].push_back(fs::path(tests[i].path).stem());
  }

  std::vector<bench::Row> rows = {{"Outcome", "Tests", "Names"}};
  for (const auto& [name, members] : classes) {
    const bool named = list || name == kViolation || name == kGap;
    rows.push_back({name, std::to_string(members.size()), named ? join(members, ", ") : ""});
  }
  bench::print_table(std::format("{} litmus tests, {} schedules each", tests.size(), schedules),
                     rows);
  return classes[kViolation].empty() ? 0 : 1;
}

}  // namespace
}  // namespace ring::litmus

int main(int count, char** arguments) try {
  return ring::litmus::run(count, arguments);
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 2;
}
