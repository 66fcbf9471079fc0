// The comparison and the recordings, with no GPU: see fault_injection.hpp.
#include "host/scenario/gpu/diff.hpp"

#include <unistd.h>

#include <csignal>
#include <format>

#include <gmock/gmock.h>

#include "host/scenario/fuzz/fuzz_target.hpp"
#include "host/scenario/gpu/recording.hpp"
#include "host/scenario/run/plan.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::SizeIs;

constexpr const char* kScenarioHeader = R"(source: {}
buffers:
  cells: {{type: i32, count: 4}}
kernels:
  - {{id: doubler, handler: double_value, block_size: 2, state: {{cells: cells}}, ignore: [stamp],
     ranges: {{fault: [0, 1], value: [0, 9]}}}}
  - {{id: tickets, handler: take_ticket, block_size: 8, dispatch: thread}}
  - {{id: multi, handler: reply_from_each_thread, block_size: 6}}
  - {{id: lists, handler: reply_list, block_size: 1, lengths: {{values: count}}}}
steps:
)";
constexpr unsigned kFirstStepLine = 11;

std::string replace_first(std::string text, std::string_view old_part, std::string_view new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

class Diff : public ::testing::Test {
 protected:
  Plan make_test_plan(const std::string& steps, bool is_faulty = false) const {
    const std::string source =
        std::filesystem::absolute("tests/host/scenario/gpu/fault_injection.hpp");
    Scenario scenario =
        read_scenario(directory_.write("a.yaml", std::format(kScenarioHeader, source) + steps));
    if (is_faulty) scenario.defines.emplace_back("INJECT_FAULTS");
    return make_plan(std::move(scenario));
  }

  /// Runs in a worker process, as a GPU run does.
  static GpuRun run_mock_gpu(const Plan& plan) {
    const auto run = [&]() -> GpuRun { return {"Mock", "0", record_in_simulator(plan, 1000)}; };
    return run_in_worker(run, 600);
  }

  static Report compare_runs(const Plan& plan, const GpuRun& gpu) {
    return diff_scenario(plan, gpu, get_tolerances(plan), {.schedules = 16});
  }

  Report diff_steps(const std::string& steps) const {
    return compare_runs(make_test_plan(steps), run_mock_gpu(make_test_plan(steps, true)));
  }

  /// Three messages, of which the second and third select `fault`.
  static std::string format_sends(const std::string& fault, const std::string& to = "doubler") {
    return std::format(
        "  - send: {{to: {0}, message: {{value: 1}}}}\n"
        "  - send: {{to: {0}, message: {{fault: {1}, value: 10}}, repeat: 2}}\n",
        to, fault);
  }

  static std::string describe_mismatch(const Report& report) {
    EXPECT_EQ(report.verdict, Verdict::fail);
    EXPECT_THAT(report.findings, SizeIs(1));
    const Finding& finding = report.findings.at(0);
    EXPECT_EQ(finding.kind, FindingKind::mismatch);
    return finding.subject + ". " + finding.notes.at(0);
  }

  test::TemporaryDirectory directory_;
};

TEST_F(Diff, PassesWhenOnlyPaddingPointersAndIgnoredFieldsDiffer) {
  const Report report = diff_steps(format_sends("padding") + format_sends("stamp"));
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_THAT(report.notes, ::testing::ElementsAre("Compared with Mock, driver 0."));
}

TEST_F(Diff, NamesTheFirstMessageAndFieldThatDifferAndTheStepThatSentIt) {
  const Report report = diff_steps(format_sends("field"));
  EXPECT_EQ(describe_mismatch(report),
            "in value in doubler's reply to message 2. The simulator gives 20, and the GPU 21.");
  EXPECT_THAT(report.findings[0].notes, Contains("Message 2 is {fault: field, value: 10}."));
  EXPECT_EQ(report.findings[0].sites.at(0).where.line, kFirstStepLine + 1);
  EXPECT_THAT(report.findings[0].sites.at(1).where.file, HasSubstr("fault_injection.hpp"));
}

TEST_F(Diff, AppliesTheToleranceOfTheReceivingStep) {
  const std::string steps =
      format_sends("rounding") + "  - receive: {from: doubler, count: 3, tolerance: ";
  EXPECT_EQ(diff_steps(steps + "0.2}\n").verdict, Verdict::pass);
  EXPECT_THAT(describe_mismatch(diff_steps(steps + "0.1}\n")),
              HasSubstr("gives 1, and the GPU 1.125"));
}

TEST_F(Diff, AttributesAMissingOrExtraReplyToItsRequest) {
  EXPECT_EQ(
      describe_mismatch(diff_steps(format_sends("missing") + format_sends("none"))),
      "in the number of doubler's replies to message 2. The simulator gives 1, and the GPU 0.");
  EXPECT_THAT(describe_mismatch(diff_steps(format_sends("extra"))),
              HasSubstr("gives 1, and the GPU 2"));
}

TEST_F(Diff, ComparesOnlyTheElementsWithinALength) {
  EXPECT_EQ(diff_steps("  - send: {to: lists, message: {value: 2}}\n").verdict, Verdict::pass);
  EXPECT_THAT(describe_mismatch(diff_steps("  - send: {to: lists, message: {value: 3}}\n")),
              HasSubstr("values[2] in lists's reply"));
}

TEST_F(Diff, ComparesFinalStateAndBuffers) {
  EXPECT_EQ(describe_mismatch(diff_steps(format_sends("state"))),
            "in doubler's state.total. The simulator gives 21, and the GPU 23.");
  EXPECT_EQ(describe_mismatch(diff_steps(format_sends("buffer"))),
            "in cells[2]. The simulator gives 10, and the GPU 11.");
}

TEST_F(Diff, MasksScheduleDependentFieldsAndComparesTheOthers) {
  const std::string concurrent_sends = "  - send: {to: tickets, message: {value: 5}, repeat: 24}\n";
  const Report report = diff_steps(concurrent_sends);
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_THAT(report.notes,
              Contains(HasSubstr("own schedules disagree: ticket in tickets's replies")));
  EXPECT_THAT(describe_mismatch(diff_steps(concurrent_sends + format_sends("field", "tickets"))),
              HasSubstr("value in tickets's reply to message 26"));
}

TEST_F(Diff, RepliesThatMayComeInAnyOrderAreComparedAsASet) {
  const Report report = diff_steps(format_sends("none", "multi"));
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_THAT(report.notes, Contains(HasSubstr("disagree: the order of multi's replies")));
  EXPECT_THAT(describe_mismatch(diff_steps(format_sends("field", "multi"))),
              HasSubstr("to message 2"));
}

TEST_F(Diff, ReportsAFailureOfEitherSideInsteadOfAComparison) {
  const Plan correct = make_test_plan(format_sends("assertion")),
             faulty = make_test_plan(format_sends("assertion"), true);
  const Report on_gpu = compare_runs(correct, run_mock_gpu(faulty));
  EXPECT_EQ(on_gpu.findings.at(0).kind, FindingKind::assertion);
  EXPECT_THAT(on_gpu.notes, Contains(HasSubstr("the GPU's run did not")));
  const Report simulated = compare_runs(faulty, run_mock_gpu(correct));
  EXPECT_EQ(simulated.findings.at(0).kind, FindingKind::assertion);
  EXPECT_THAT(simulated.notes, Contains(HasSubstr("nothing was compared")));
}

TEST_F(Diff, GeneratedMessagesFindADifferenceThatTheScenarioMisses) {
  EXPECT_EQ(diff_steps(format_sends("none")).verdict, Verdict::pass);
  const auto make_fuzz_plan = [&](bool is_faulty) {
    return make_random_plan(make_test_plan(format_sends("none"), is_faulty), 30, 7);
  };
  const GpuRun gpu = run_mock_gpu(make_fuzz_plan(true));
  EXPECT_EQ(gpu.outcome.statistics.message_count, 30U);
  const Report report = compare_runs(make_fuzz_plan(false), gpu);
  EXPECT_EQ(report.findings.at(0).kind, FindingKind::mismatch);
  EXPECT_THAT(report.findings[0].subject, HasSubstr("value in doubler's reply"));
  EXPECT_THAT(report.findings[0].notes, Contains(HasSubstr("fault: field")));
}

class Recording : public Diff {
 protected:
  GpuRun read(const Plan& plan, const std::string& text) const {
    return read_recording(plan, directory_.write("a.recording", text));
  }
  Error get_read_error(const Plan& plan, const std::string& text) const {
    return test::capture_error([&] { read(plan, text); });
  }

  const Plan plan_ = make_test_plan(format_sends("none") + format_sends("none", "multi"));
  const std::string text_ = format_recording(plan_, run_mock_gpu(plan_));
};

TEST_F(Recording, IsReadableAndRoundTrips) {
  EXPECT_THAT(text_, HasSubstr("gpu: Mock"));
  EXPECT_THAT(text_, HasSubstr("{to: 2, reply: {mark: \"a\", value: 20, ratio: 1, stamp: 0}}\n"));
  EXPECT_EQ(format_recording(plan_, read(plan_, text_)), text_);
  EXPECT_EQ(compare_runs(plan_, read(plan_, text_)).verdict, Verdict::pass);
  EXPECT_THAT(describe_mismatch(
                  compare_runs(plan_, read(plan_, replace_first(text_, "value: 2,", "value: 3,")))),
              HasSubstr("message 1"));
}

TEST_F(Recording, AcceptsCrlfInItselfAndInTheScenario) {
  const auto convert_to_crlf = [](const std::string& text) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
    return saved;
  };
  directory_.write("a.yaml", convert_to_crlf(read_file(plan_.scenario.file).value_or("")));
  EXPECT_EQ(format_recording(plan_, read(plan_, convert_to_crlf(text_))), text_);
}

TEST_F(Recording, IsRejectedWhenTheSourceOrTheScenarioHasChanged) {
  EXPECT_THAT(get_read_error(
                  make_test_plan(format_sends("none") + format_sends("none", "multi"), true), text_)
                  .what(),
              HasSubstr("stale: it was made from other source code"));
  EXPECT_THAT(get_read_error(make_random_plan(plan_, 3, 0), text_).what(),
              HasSubstr("stale: it was made from another scenario"));
  EXPECT_THAT(get_read_error(make_test_plan(format_sends("none") + format_sends("none", "multi") +
                                            "  - deactivate: doubler\n"),
                             text_)
                  .what(),
              HasSubstr("stale: it was made from another scenario"));
}

TEST_F(Recording, IsRejectedAtItsLineIfCorrupted) {
  EXPECT_THAT(get_read_error(plan_, replace_first(text_, "recording: 1", "recording: 2")).what(),
              HasSubstr("a.recording:2: this recording has version 2"));
  EXPECT_EQ(get_read_error(plan_, replace_first(text_, "value: 2,", "value: many,")).where().line,
            6U);
  EXPECT_THAT(get_read_error(plan_, text_ + "{at: 4, values: [1]}\n").what(),
              HasSubstr("should have ended"));
  for (std::size_t size = 0; size + 1 < text_.size(); size += 7) {
    EXPECT_THROW(read(plan_, text_.substr(0, size)), Error) << size;
  }
}

TEST(Worker, ReturnsItsOutputAndExceptions) {
  const auto print = [] {
    std::puts("hello");
    return GpuRun{};
  };
  EXPECT_EQ(run_in_worker(print, 600).outcome.output, "hello\n");
  EXPECT_THROW(run_in_worker([]() -> GpuRun { throw NoGpu("none"); }, 600), NoGpu);
  const Error error = test::capture_error(
      [] { run_in_worker([]() -> GpuRun { throw Error({"/a.yaml", 3}, "invalid"); }, 600); });
  EXPECT_STREQ(error.what(), "/a.yaml:3: invalid");
}

TEST(Worker, ReportsASignalAsACrashAndATimeoutAsAHang) {
  const auto raise_sigkill = [] {
    std::raise(SIGKILL);
    return GpuRun{};
  };
  EXPECT_EQ(run_in_worker(raise_sigkill, 600).outcome.findings.at(0).kind, FindingKind::crash);
  const auto wait = [] {
    pause();
    return GpuRun{};
  };
  const RunOutcome outcome = run_in_worker(wait, 0.05).outcome;
  EXPECT_EQ(outcome.verdict, Verdict::inconclusive);
  EXPECT_EQ(outcome.findings.at(0).kind, FindingKind::hang);
}

}  // namespace
}  // namespace ring
