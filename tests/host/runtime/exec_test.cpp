// In programs/, a comment before a CASE states its verdict:
//
//   // expect: KIND at LABEL, LABEL; says TEXT
//
// KIND is `pass`, `error` or that of the first finding. That finding has a site at each line that
// ends with `// LABEL`, and the report contains TEXT.
#include <format>
#include <ranges>
#include <regex>

#include <nlohmann/json.hpp>

#include "tests/host/runtime/exec_fixture.hpp"

namespace ring::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

const std::string kStreams = "tests/host/runtime/programs/streams.cu";
const std::string kThreads = "tests/host/runtime/programs/threads.cu";

struct ProgramCase {
  std::string file, name, kind, text;
  std::vector<unsigned> lines;
};

void PrintTo(const ProgramCase& program_case, std::ostream* stream) {
  *stream << program_case.name;
}

std::vector<ProgramCase> read_cases() {
  const std::regex pattern(
      R"(// expect: ([a-z-]+)(?: at ([a-z_, ]+))?(?:; says (.*))?\nCASE\((\w+)\))");
  std::vector<ProgramCase> cases;
  for (const std::string& file : {kStreams, kThreads}) {
    const std::string source = read_file(file).value();
    for (std::sregex_iterator match(source.begin(), source.end(), pattern), end; match != end;
         ++match) {
      ProgramCase& added = cases.emplace_back(file, (*match)[4], (*match)[1], (*match)[3]);
      for (const auto label : match->str(2) | std::views::split(std::string_view(", "))) {
        const std::size_t position = source.find(std::format("// {}\n", std::string_view(label)));
        added.lines.push_back(1 + std::ranges::count(source.substr(0, position), '\n'));
      }
    }
  }
  return cases;
}

class ExecCase : public Exec, public ::testing::WithParamInterface<ProgramCase> {};

TEST_P(ExecCase, HasItsVerdict) {
  const ProgramCase& expected = GetParam();
  const Outcome outcome = run_exec(
      {expected.file, "--format=json", "--schedules=30", "--no-shrink", "--", expected.name});
  SCOPED_TRACE(outcome.out + outcome.err);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr(expected.text));
  ASSERT_EQ(outcome.status, expected.kind == "pass" ? 0 : expected.kind == "error" ? 2 : 1);
  if (outcome.status != 1) return;
  const nlohmann::json finding = nlohmann::json::parse(outcome.out)["findings"][0];
  EXPECT_EQ(finding["kind"], expected.kind);
  std::vector<unsigned> lines;
  for (const nlohmann::json& site : finding["sites"]) lines.push_back(site.value("line", 0U));
  for (const unsigned line : expected.lines) EXPECT_THAT(lines, Contains(line));
}

INSTANTIATE_TEST_SUITE_P(Programs, ExecCase, ::testing::ValuesIn(read_cases()),
                         [](const auto& info) { return info.param.name; });

/// The programs of tests/cases/programs pass as written. With -D BUG they have the finding that
/// their first line names.
class ExecBugPair : public Exec, public ::testing::WithParamInterface<std::string> {};

TEST_P(ExecBugPair, FailsOnlyWithItsBug) {
  const std::string file = std::format("tests/cases/programs/{}.cu", GetParam());
  const Outcome fixed = run_exec({file, "--schedules=50"});
  EXPECT_EQ(fixed.out + fixed.err, std::format("ok\n{}: pass, 50 schedules\n", file));
  const Outcome buggy = run_exec({file, "-DBUG", "--format=json", "--no-shrink"});
  ASSERT_EQ(buggy.status, 1) << buggy.out << buggy.err;
  const std::string source = read_file(file).value();
  EXPECT_THAT(
      source.substr(0, source.find('\n')),
      HasSubstr(nlohmann::json::parse(buggy.out)["findings"][0]["kind"].get<std::string>()));
}

INSTANTIATE_TEST_SUITE_P(Cases, ExecBugPair,
                         ::testing::Values("device_scope_host_flag", "free_host_while_resident",
                                           "memset_on_wrong_stream", "pinned_read_before_event",
                                           "proxy_thread_ring", "read_before_grid_dependency"),
                         [](const auto& info) { return info.param; });

TEST_F(Exec, EveryScheduleGetsTheInputAndOneShowsItsOutput) {
  const Outcome outcome =
      run_script(std::format("echo input | ringsim exec {} -j2 -- print_input", kStreams));
  EXPECT_EQ(outcome.out + outcome.err,
            std::format("device 4\nhost input\n{}: pass, 200 schedules\n", kStreams));
}

TEST_F(Exec, AFailingSeedReplaysByteForByteWithHostThreads) {
  const Outcome search = run_exec({kThreads, "--", "print_the_order_of_threads"});
  ASSERT_EQ(search.status, 1) << search.out << search.err;
  EXPECT_EQ(run_exec({kThreads, "-j2", "--", "print_the_order_of_threads"}).out, search.out);
  std::smatch seed;
  ASSERT_TRUE(
      std::regex_search(search.out, seed, std::regex(R"(--seed (\d+) -- print_the_order)")));
  const Outcome replay =
      run_exec({kThreads, "--seed", seed[1], "--", "print_the_order_of_threads"});
  const auto remove_verdict = [](const std::string& text) {
    return text.substr(0, text.rfind(": fail"));
  };
  EXPECT_EQ(remove_verdict(replay.out), remove_verdict(search.out));
}

TEST_F(Exec, AScheduleIsShrunkSavedReplayedAndDrawn) {
  const std::string schedule = directory_ / "saved.schedule", page = directory_ / "page.html";
  const Outcome search = run_exec(
      {kStreams, "--save-schedule", schedule, "--html", page, "--", "fail_if_the_kernel_is_first"});
  EXPECT_THAT(search.out, HasSubstr("1 preemption")) << search.err;
  EXPECT_THAT(search.out, HasSubstr("the host resumes and reads 1 from"));
  EXPECT_THAT(read_file(page).value_or(""), HasSubstr("set_flag"));
  EXPECT_EQ(run_exec({kStreams, "--replay", schedule, "--", "fail_if_the_kernel_is_first"}).status,
            1);
}

TEST_F(Exec, ASuppressionFileRemovesAFinding) {
  const auto file = directory_.write(
      "known.yaml", "suppressions:\n  - {kind: data-race, at: threads.cu, reason: intended}\n");
  const Outcome outcome =
      run_exec({kThreads, "--suppressions", file, "--schedules=5", "--", "two_host_threads_race"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Exec, GdbStopsAtTheFinding) {
  if (!find_program("gdb")) GTEST_SKIP() << "gdb is not installed";
  const Outcome outcome =
      run_exec({"tests/cases/programs/pinned_read_before_event.cu", "-DBUG", "--gdb", "bt"});
  EXPECT_THAT(outcome.out, HasSubstr("ringsim_debug_trap")) << outcome.err;
  EXPECT_EQ(outcome.status, 1);
}

TEST_F(Exec, NoProcessOutlivesAnInterruptOrAKill) {
  // The directory's name, as an argument, identifies the processes.
  const std::string marker = directory_.path();
  for (const char* signal : {"TERM", "KILL"}) {
    const Outcome outcome = run_script(std::format(
        "count() {{ grep -lsz '^{1}$' /proc/[0-9]*/cmdline | wc -l; }}\n"
        "ringsim exec {0} --schedules 1e12 -j2 -- a_poll_that_gives_up_is_no_hang {1} &\n"
        "until [ $(count) -ge 5 ]; do sleep 0.1; done; kill -{2} $!; wait $! || echo status $?\n"
        "for i in $(seq 50); do [ $(count) = 0 ] || sleep 0.1; done; echo $(count) left",
        kStreams, marker, signal));
    EXPECT_THAT(outcome.out, HasSubstr(signal == std::string("TERM") ? "status 3\n0 left"
                                                                     : "status 137\n0 left"));
  }
}

TEST_F(Exec, TheShippedProgramPassesAndAFaultInItsRingIsFound) {
  ASSERT_EQ(
      run_program({{kRingsim, "emit-cuda", "scenarios/add_up.yaml", "-o", directory_ / "adder.cu"}})
          .status,
      0);
  const Outcome shipped =
      run_exec({"tests/cuda/shipped.cu", "-I", directory_.path(), "--schedules=2"});
  EXPECT_EQ(shipped.out + shipped.err, "30100\ntests/cuda/shipped.cu: pass, 2 schedules\n");

  // The store that publishes a reply becomes relaxed.
  const std::string store = "producer->head, kRelease";
  std::string header = read_file("include/ringsim/ring/replies.hpp").value();
  ASSERT_THAT(header, HasSubstr(store));
  header.replace(header.find(store), store.size(), "producer->head, kRelaxed");
  directory_.write("ringsim/ring/replies.hpp", header);
  const Outcome faulty =
      run_script(std::format("ringsim-nvcc -std=c++20 --expt-relaxed-constexpr --no-device-link "
                             "-I{0} -Iinclude tests/cuda/shipped.cu -o {0}/faulty\n"
                             "ringsim exec {0}/faulty --schedules=2 --no-shrink",
                             directory_.path().native()));
  EXPECT_THAT(faulty.out, HasSubstr("data-race")) << faulty.err;
  EXPECT_THAT(faulty.out, HasSubstr("Make that write a release"));
  EXPECT_EQ(faulty.status, 1);
}

TEST_F(Exec, APlainRunOfASourcePointsToExec) {
  const Outcome outcome = run_program({{kRingsim, kStreams}});
  EXPECT_THAT(outcome.err, HasSubstr("ringsim exec " + kStreams));
  EXPECT_EQ(outcome.status, 2);
}

}  // namespace
}  // namespace ring::test
