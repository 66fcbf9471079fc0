// Reading and writing scenarios, with no compiler involved.
#include <format>
#include <set>

#include <gmock/gmock.h>

#include "host/scenario/limits.hpp"
#include "host/scenario/scenario.hpp"
#include "host/scenario/yaml.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string normalize(std::string_view text) {
  return format_scenario(parse_scenario(text, "/here/s.yaml"), "/here");
}

void expect_error(const std::string& text, unsigned line, const std::string& cause) {
  SCOPED_TRACE(text.substr(0, 200));
  const Error error = test::capture_error([&] { parse_scenario(text, "/here/s.yaml"); });
  EXPECT_EQ(error.where(), (SourceLine{"/here/s.yaml", line}));
  EXPECT_THAT(error.cause(), HasSubstr(cause));
}

std::string repeat_text(std::string_view text, std::size_t times) {
  std::string out;
  for (std::size_t i = 0; i < times; ++i) out += text;
  return out;
}

constexpr const char* kCanonicalScenario = R"(source: a.hpp
kernels:
  - id: k
    handler: h
    block_size: 32
steps:
  - send: {to: k, message: {n: 1}, repeat: 1000}
)";

TEST(ScenarioReader, EveryKeyRoundTrips) {
  const std::string text = read_file("tests/host/scenario/corpus/everything.yaml").value();
  EXPECT_EQ(normalize(text), text);
}

TEST(ScenarioReader, PathsAreWrittenRelativeToTheOutputDirectory) {
  EXPECT_THAT(format_scenario(parse_scenario(kCanonicalScenario, "/here/s.yaml"), "/there"),
              HasSubstr("source: ../here/a.hpp\n"));
}

TEST(ScenarioReader, IgnoresLineEndingsByteOrderMarksAndDocumentMarkers) {
  for (const char* ending : {"\r\n", "\r", "  \n\n"}) {
    std::string text;
    for (const char c : std::string(kCanonicalScenario))
      text += c == '\n' ? ending : std::string(1, c);
    EXPECT_EQ(normalize(text), kCanonicalScenario);
    EXPECT_EQ(normalize("\xEF\xBB\xBF" + text), kCanonicalScenario);
  }
  EXPECT_EQ(normalize(std::format("%YAML 1.2\n---\n{}...\n", kCanonicalScenario)),
            kCanonicalScenario);
  EXPECT_EQ(normalize(std::format("---\n# remark\n---\n{}---\n", kCanonicalScenario)),
            kCanonicalScenario);
}

TEST(ScenarioReader, AcceptsQuotesHexadecimalExponentsAndLeadingZeros) {
  for (const char* size : {"'32'", "0x20", "3.2e1", "032", "+32", "!!int 32", "0b10_0000"}) {
    EXPECT_EQ(normalize(std::format(R"({{"source": "a.hpp", "kernels": [{{id: 'k', handler: h,
        block_size: {}}}], steps: [send: {{to: k, message: {{n: "1"}}, repeat: 1e3}}]}})",
                                    size)),
              kCanonicalScenario);
  }
}

TEST(ScenarioReader, OwnKeysOverrideMergedKeysAndEarlierMergesOverrideLater) {
  EXPECT_EQ(normalize(R"(
x-first: &first {handler: h, block_size: 64}
x-second: &second {handler: other, id: k}
x-message: &message {n: 1}
source: a.hpp
kernels:
  - {block_size: 32, <<: [*first, *second]}
steps:
  - send: {to: k, message: *message, repeat: 1000}
)"),
            kCanonicalScenario);
}

TEST(ScenarioReader, ErrorsAreReportedAtTheirLine) {
  const std::string kernel = "source: a.hpp\nkernels:\n  - handler: h\n";
  expect_error("", 1, "empty");
  expect_error("- 1\n", 1, "a scenario is a map");
  expect_error("source: a.hpp\n", 1, "nothing to run");
  expect_error("source: a.hpp\nstpes: []\n", 2,
               "unknown key 'stpes' in a scenario; did you mean 'steps'?");
  expect_error("source: a\nsteps: []\nsource: b\n", 3,
               "duplicate key 'source'; it was first given on line 1");
  expect_error("source: a\n---\nsource: b\n", 2, "a second YAML document");
  expect_error("source: !include a\n", 1, "the tag '!include'");
  expect_error("steps:\n\t- send: {}\n", 2, "not tabs");
  expect_error("steps: *nothing\n", 1, "anchor is not defined");
  expect_error(",", 1, "stray character");
  expect_error(std::string("\xFF\xFEs\0o\0", 6), 1, "UTF-16");
  expect_error("\ndefines: [-DX]\n", 2, "'-DX' is not the name of a macro");
  expect_error("source:\u00A0a\nsteps: []\n", 2, "line 1 has a no-break space");
  expect_error("steps: [launch: {kernel: k<int, 4>}]", 1, "needs quotes");
  expect_error("kernels:\n  - handler: h\n", 2, "a kernel needs 'source'");
  expect_error(kernel + "    blocksize: 3\n", 4, "did you mean 'block_size'?");
  expect_error(kernel + "    block_size: -1\n", 4, "integer from 1 up, not '-1'");
  expect_error(kernel + "    block_size: 2048\n", 4, "1024");
  expect_error(kernel + "    queue_capacity: 3\n", 4, "power of two");
  expect_error(kernel + "    enable_k2k: maybe\n", 4, "true or false");
  expect_error(kernel + "    domain: Bankin\n", 4, "did you mean 'Banking'?");
  expect_error(kernel + "    ranges: {n: 3}\n", 4, "[low, high]");
  expect_error(kernel + "  - handler: g\n", 4, "duplicate kernel id");
  expect_error("buffers:\n  a: {type: u8}\n", 2, "a buffer needs 'count'");
  expect_error("buffers:\n  a: {type: u8, fill: 0, values: [1]}\n", 2, "not both");
  expect_error("steps:\n  - send: {to:k}\n", 2, "a colon needs a plain space");
  expect_error("steps:\n  - send: {to: k}\n    receive: {from: k}\n", 3, "not both");
  expect_error("steps:\n  - receive: {from: k, expect: }\n", 2, "'expect' has no value");
  expect_error("steps:\n  - receive: {from: k, tolerance: -1}\n", 2, "from 0 up");
  expect_error("steps:\n  - send: {to: k, messages: }\n", 2, "'messages' has no value");
  expect_error("steps:\n  - receive: {from: k, count: 0, expect: {a: 1}}\n", 2, "'count' is 0");
  expect_error("steps:\n  - check: {buffer: a, equals: []}\n", 2, "'equals' is empty");
  expect_error("steps:\n  - check: {bufer: a}\n", 2, "did you mean 'buffer'?");
  expect_error("source: a\nsteps:\n  - launch: {kernel: k, grid: 0}\n", 3, "'grid'");
  expect_error("source: a\nsteps:\n  - launch: {kernel: k, block: [1, 1, 1, 1]}\n", 3, "[x, y, z]");
  expect_error("suppressions:\n  - {kind: data-race, at: a.cu}\n", 2, "needs 'reason'");
  expect_error("suppressions:\n  - {kind: hang, at: a.cu, reason: r}\n", 2, "cannot be suppressed");
}

TEST(ScenarioReader, NullIsAnEmptyCollectionOrAName) {
  const Scenario scenario = parse_scenario(
      "source: a\nbuffers: ~\ndevice: null\ndefines: {A: null, B: NULL}\nsteps: [launch: {kernel: "
      "null, args: null}]",
      "/s.yaml");
  EXPECT_THAT(scenario.defines, ElementsAre("A", "B=NULL"));
  const auto& launch = std::get<LaunchStep>(scenario.steps.at(0).action);
  EXPECT_EQ(launch.kernel, "null");
  EXPECT_TRUE(launch.args.empty());
  expect_error("buffers:\n  a: {type: u8, values: null}\n", 2, "'values' has no value");
}

constexpr const char* kMatrixScenario = R"(source: a.hpp
matrix: {T: [int, float], BLOCK: [32, [4, 2]]}
defines: ["TYPE=${T}"]
steps:
  - launch: {kernel: sum<${T}>, block: ${BLOCK}}
)";

TEST(Matrix, ListsEveryCombinationThatTheSettingsAllow) {
  const test::TemporaryDirectory directory;
  const std::filesystem::path file = directory.write("s.yaml", kMatrixScenario);
  using Settings = std::vector<std::string>;
  EXPECT_THAT(list_matrix_combinations(file),
              ElementsAre(Settings{"T=int", "BLOCK=32"}, Settings{"T=int", "BLOCK=[4, 2]"},
                          Settings{"T=float", "BLOCK=32"}, Settings{"T=float", "BLOCK=[4, 2]"}));
  EXPECT_THAT(list_matrix_combinations(file, Settings{"BLOCK=7"}),
              ElementsAre(Settings{"T=int", "BLOCK=7"}, Settings{"T=float", "BLOCK=7"}));
  EXPECT_THAT(list_matrix_combinations(directory.write("t.yaml", kCanonicalScenario)),
              ElementsAre(Settings{}));
}

TEST(Matrix, ReplacesReferencesInEveryValue) {
  const std::string settings[] = {"T=float", "BLOCK=[4, 2]"};
  const Scenario scenario = parse_scenario(kMatrixScenario, "/s.yaml", settings);
  EXPECT_THAT(scenario.defines, ElementsAre("TYPE=float"));
  const auto& launch = std::get<LaunchStep>(scenario.steps.at(0).action);
  EXPECT_EQ(launch.kernel, "sum<float>");
  EXPECT_EQ(launch.shape.block.y, 2);
  EXPECT_THAT(normalize("source: ${A}.cu\nsteps: [launch: {kernel: k}]"), HasSubstr("${A}.cu"))
      << "without a matrix, a reference is text";
}

TEST(Matrix, ErrorsNameTheParameterAndTheLine) {
  expect_error(kMatrixScenario, 2,
               "'T' has 2 values, and this command needs one: pass --set T=VALUE");
  expect_error("matrix: {BLOCK: 1}\nschedules: ${BLOKC}", 2,
               "no parameter 'BLOKC'; did you mean 'BLOCK'?");
  expect_error("matrix: {N: [x]}\nschedules: ${N}", 2,
               "'schedules' takes an integer from 1 up, not 'x'");
  expect_error("matrix: {N: [[1]]}\nsource: a${N}", 2, "${N} is a list");
  expect_error("matrix: {N: []}", 1, "one or more values");
  expect_error("matrix: {A: 1, B: ['${A}']}", 1, "may not refer to a parameter");
  expect_error("matrix: {a-b: 1}", 1, "only letters, digits and underscores");
  expect_error(std::format("matrix: {{A: [{0}], B: [{0}]}}", repeat_text("1, ", 65)), 1,
               "4225 combinations, and the limit is 4096");
  const std::string unknown[] = {"U=1"};
  EXPECT_THAT(
      test::capture_error([&] { parse_scenario(kMatrixScenario, "/s.yaml", unknown); }).cause(),
      HasSubstr("--set 'U=1': the matrix has no parameter 'U'"));
}

TEST(ScenarioReader, DeepNestingIsRejected) {
  expect_error("steps: " + repeat_text("[", 100) + repeat_text("]", 100), 1, "limit of 64 levels");
  expect_error("\nsteps: " + repeat_text("[", 5'000'000), 2, "limit of 64 levels");
  expect_error(repeat_text("- ", 100'000), 1, "limit of 64 levels");
  std::string chain = "x-0: &a0 [1]\n";
  for (int i = 1; i < 100; ++i) chain += std::format("x-{0}: &a{0} [*a{1}]\n", i, i - 1);
  expect_error(chain, 64, "limit of 64 levels");
}

TEST(ScenarioReader, ExponentialAndRecursiveAliasesAreRejected) {
  std::string exponential_aliases = "x-0: &a0 [1]\n";
  for (int i = 1; i < 12; ++i) {
    exponential_aliases +=
        std::format("x-{0}: &a{0} [{1}]\n", i, repeat_text(std::format("*a{}, ", i - 1), 10));
  }
  expect_error(exponential_aliases, 8, "aliases expand to more than the limit");
  expect_error("steps: &loop [*loop]\n", 1, "inside the value");
}

TEST(ScenarioReader, OversizedFileIsRejectedWithoutReading) {
  const test::TemporaryDirectory directory;
  std::filesystem::resize_file(directory.write("big.yaml", ""), limits::kScenarioBytes + 1);
  EXPECT_THAT(test::capture_error([&] { read_scenario(directory / "big.yaml"); }).cause(),
              HasSubstr("limit of 64 MiB"));
  EXPECT_THAT(test::capture_error([&] { read_scenario(directory.path()); }).cause(),
              HasSubstr("directory"));
}

/// Parses the valid names from the error for a name that resembles none of them.
std::set<std::string> get_listed_choices(const std::string& scenario) {
  const std::string cause = test::capture_error([&] { normalize(scenario); }).cause();
  const std::string lead = "the choices are ";
  const Value list = parse_yaml('[' + cause.substr(cause.find(lead) + lead.size()) + ']');
  std::set<std::string> choices;
  for (const Value& choice : list.items()) choices.insert(choice.text());
  return choices;
}

std::set<std::string> get_names(const Value* collection) {
  std::set<std::string> names;
  for (const Value& item : collection->items()) {
    names.insert(collection->is_map() ? item.key() : item.text());
  }
  return names;
}

TEST(ScenarioSchema, MatchesTheKeysAndEnumeratorsOfTheReader) {
  const Value schema = parse_yaml(read_file("host/scenario/scenario.schema.json").value());
  const std::string unknown_name = "qqqqqqqqqq";
  EXPECT_EQ(get_names(schema.find("properties")), get_listed_choices(unknown_name + ": 1"));

  const std::map<std::string, std::string> sections = {{"kernel", "kernels: [@]"},
                                                       {"buffer", "buffers: {b: @}"},
                                                       {"step", "steps: [@]"},
                                                       {"send", "steps: [send: @]"},
                                                       {"receive", "steps: [receive: @]"},
                                                       {"launch", "steps: [launch: @]"},
                                                       {"check", "steps: [check: @]"},
                                                       {"device", "device: @"},
                                                       {"suppression", "suppressions: [@]"}};
  const Value& definitions = *schema.find("definitions");
  for (const Value& definition : definitions.items()) {
    if (definition.find("properties") == nullptr) continue;
    std::string scenario = sections.at(definition.key());
    scenario.replace(scenario.find('@'), 1, '{' + unknown_name + ": 1}");
    EXPECT_EQ(get_names(definition.find("properties")), get_listed_choices(scenario))
        << definition.key();
  }
  for (const char* key : {"domain", "dispatch"}) {
    EXPECT_EQ(get_names(definitions.find("kernel")->find("properties")->find(key)->find("enum")),
              get_listed_choices(std::format("kernels: [{{{}: {}}}]", key, unknown_name)));
  }
}

}  // namespace
}  // namespace ring
