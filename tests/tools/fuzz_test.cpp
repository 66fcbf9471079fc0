#include <format>

#include <gmock/gmock.h>

#include "tests/host/testing/order_book_bug.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

Outcome ringsim(std::vector<std::string> arguments, const fs::path& directory = {}) {
  arguments.insert(arguments.begin(), RINGSIM_PROGRAM);
  return run_program({std::move(arguments), directory});
}

class Fuzz : public ::testing::Test {
 protected:
  /// Fuzzes kernels of faulty.hpp, and saves to found.yaml.
  Outcome fuzz(std::string_view kernels, std::vector<std::string> flags = {}) {
    directory_.write("case.yaml",
                     std::format("source: {}\nkernels: [{}]\n",
                                 fs::absolute("tests/host/testing/faulty.hpp").string(), kernels));
    flags.insert(flags.begin(), {"fuzz", "case.yaml", "-o", "found.yaml"});
    return ringsim(std::move(flags), directory_.path());
  }
  std::string read_saved_file() const {
    return read_file(directory_ / "found.yaml").value_or("nothing");
  }
  Outcome replay() const { return ringsim({directory_ / "found.yaml"}); }

  test::TemporaryDirectory directory_;
};

constexpr std::string_view kOverrun = "{id: k, handler: faulty::overrun, block_size: 1}";

TEST_F(Fuzz, TheInjectedOrderBookBugIsSavedAsThreeMessagesThatFailInAnyDirectory) {
  test::write_faulty_order_book(directory_);
  fs::copy("scenarios/order_book.yaml", directory_.path());
  fs::create_directory(directory_ / "regressions é");
  for (const char* seed : {"0", "1", "2"}) {
    const Outcome found =
        ringsim({"fuzz", "order_book.yaml", "--seed", seed, "-o", "regressions é/a.yaml"},
                directory_.path());
    ASSERT_EQ(found.status, 1) << found.err;
    EXPECT_THAT(read_file(directory_ / "regressions é/a.yaml").value(),
                ContainsRegex("steps:\n[^\n]*(Buy|Sell), id: [12], price: 90, quantity: [12]..\n"
                              "[^\n]*(Buy|Sell), id: [12], price: 90, quantity: [12]..\n"
                              "[^\n]*Cancel, id: [12], price: 90, quantity: 1..\n$"));
  }
  const Outcome again = ringsim({directory_ / "regressions é/a.yaml"});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, AllOf(HasSubstr("assertion"), HasSubstr("assert(book.depth == open);")));
}

TEST_F(Fuzz, RangesExcludeAFaultAndNothingIsSaved) {
  EXPECT_EQ(fuzz("{id: k, handler: faulty::overrun, block_size: 1, ranges: {index: [0, 7]}}",
                 {"--schedules", "300"})
                .status,
            0);
  EXPECT_EQ(read_saved_file(), "nothing");
  EXPECT_THAT(fuzz(kOverrun).out, AllOf(HasSubstr("out-of-bounds"), HasSubstr("// overruns")));
  EXPECT_THAT(read_saved_file(),
              EndsWith("steps:\n  - send: {to: k, message: {index: 8, value: 0}}\n"));
}

TEST_F(Fuzz, OutputIsDeterministicForAnyJobCount) {
  const Outcome once = fuzz(kOverrun, {"--format", "json"});
  EXPECT_THAT(once.out, HasSubstr(R"("kind": "out-of-bounds")"));
  EXPECT_EQ(fuzz(kOverrun, {"--format", "json"}).out, once.out);
  EXPECT_EQ(fuzz(kOverrun, {"--format", "json", "--jobs", "3"}).out, once.out);
}

TEST_F(Fuzz, ItFindsAConstantOfTheSourceAndSavesTheDefines) {
  EXPECT_THAT(fuzz("{id: k, handler: faulty::magic, block_size: 1}", {"-D", "MODE=2"}).out,
              HasSubstr("// is guessed"));
  EXPECT_THAT(read_saved_file(), AllOf(HasSubstr("value: 1592598101"), HasSubstr("MODE=2")));
}

TEST_F(Fuzz, AFaultOfSomeSchedulesIsSavedSoThatAPlainRunFindsIt) {
  const Outcome found = fuzz("{id: k, handler: faulty::lose_update, block_size: 1, grid_size: 2}");
  EXPECT_THAT(found.out, HasSubstr("It shrinks to 2:"));
  const Outcome again = ringsim({"found.yaml"}, directory_.path());
  EXPECT_THAT(again.out, HasSubstr("// is lost"));
  const auto finding = [](const Outcome& run) { return run.out.substr(0, run.out.find("\n\n")); };
  EXPECT_EQ(finding(again), finding(found));
}

TEST_F(Fuzz, ItFindsASmallQueueFaultAndSendsNothingToInnerKernels) {
  const Outcome found = fuzz(
      "{id: k, handler: faulty::forward, block_size: 1, enable_k2k: true, ranges: {value: [0, 9]}},"
      "{id: sink, handler: faulty::sink, block_size: 1, enable_k2k: true}");
  EXPECT_THAT(found.out, ContainsRegex("It needs queue_capacity . for sink, instead of 1024"));
  EXPECT_THAT(read_saved_file(), Not(HasSubstr("to: sink")));
  EXPECT_THAT(replay().out, HasSubstr("// finds the inbox full"));
}

TEST_F(Fuzz, OnlyTheElementsWithinALengthAreGeneratedShrunkAndPrinted) {
  const std::string kernel =
      "{id: k, handler: faulty::reject_pair, block_size: 1, ranges: {entries: [1, 9]}, lengths: ";
  EXPECT_THAT(fuzz(kernel + "{entries: count}}").out, HasSubstr("// finds the pair"));
  EXPECT_THAT(
      read_saved_file(),
      AllOf(HasSubstr("lengths: {entries: count}"),
            EndsWith("{entries: [{index: 7, value: 3}, {index: 8, value: 4}], count: 2}}\n")));
  EXPECT_THAT(fuzz(kernel + "{entries: size}}").err, HasSubstr("no integer field 'size'"));
  EXPECT_THAT(fuzz(kernel + "{count: count}}").err, HasSubstr("not an array"));
  EXPECT_THAT(fuzz(kernel + "{entrys: count}}").err, HasSubstr("case.yaml:2: lengths: no request"));
}

TEST_F(Fuzz, UsageErrorIsReportedBeforeTheSearch) {
  fuzz(kOverrun, {"--schedules", "1"});
  const auto get_error = [&](std::vector<std::string> arguments) {
    const Outcome outcome = ringsim(std::move(arguments), directory_.path());
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(get_error({"fuzz", "case.yaml", "-o", "./case.yaml"}), HasSubstr("would replace"));
  EXPECT_THAT(get_error({"fuzz", "case.yaml", "-o", "no/a.yaml"}),
              HasSubstr("directory that exists"));
  EXPECT_THAT(get_error({"fuzz", "case.yaml", "--max-messages", "0"}), HasSubstr("from 1 to"));
  EXPECT_THAT(get_error({"fuzz", fs::absolute("tests/cases/bugs/lost_update.yaml")}),
              HasSubstr("no ring kernel"));
}

TEST(Applications, PassTheirScenariosAndAShortFuzz) {
  for (const char* name : {"add_up", "order_book", "pipeline", "wave", "page_rank"}) {
    const std::string file = std::format("scenarios/{}.yaml", name);
    for (const Outcome& outcome :
         {ringsim({file, "--schedules", "10"}), ringsim({"fuzz", file, "--schedules", "40"})}) {
      EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    }
  }
}

}  // namespace
}  // namespace ring
