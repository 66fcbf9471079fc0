// Steps, and the findings for failed expectations. The scenarios share their kernels, so that few
// are compiled.
#include <format>

#include <gmock/gmock.h>

#include "host/report/format.hpp"
#include "host/scenario/run/scenario_workload.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Plan parse_plan(const std::string& text) {
  return make_plan(parse_scenario(text, "tests/tools/sources/s.yaml"));
}

/// The first step is on line 7.
Plan make_ring_plan(const std::string& steps) {
  return parse_plan(R"(source: handlers.hpp
buffers: {log: {type: i32, count: 1, fill: 0}}
kernels:
  - {id: echo, handler: echo, block_size: 2, queue_capacity: 4, state: {sum: 100, log: log}}
  - {id: mirror, handler: mirror, block_size: 8, dispatch: thread}
steps:)" + steps);
}

/// What follows starts on line 5.
Plan make_mode_plan(const std::string& mode, const std::string& shape,
                    const std::string& rest = "") {
  return parse_plan(std::format(R"(source: kernels.cu
buffers: {{out: {{type: u32, count: 4, fill: 0}}}}
steps:
  - launch: {{kernel: run_mode, {}, args: [{}, out]}}
{})",
                                shape, mode, rest));
}

Report explore_plan(const Plan& plan, ExplorationOptions options) {
  options.shrink = Shrinking::none;
  return explore_scenario(ScenarioWorkload(plan), options).report;
}

std::string format_findings(const Plan& plan, std::uint64_t schedules = 5) {
  std::string text;
  for (const Finding& finding : explore_plan(plan, {.schedules = schedules}).findings) {
    text += to_text(finding);
  }
  return text;
}

std::string format_ring_findings(const std::string& steps) {
  return format_findings(make_ring_plan(steps));
}

std::string get_ring_error(const std::string& steps) {
  return test::capture_error([&] { format_ring_findings(steps); }).what();
}

std::string find_line(const std::string& comment) {
  const std::string source = read_file("tests/tools/sources/kernels.cu").value();
  const std::string before = source.substr(0, source.find("// " + comment));
  return std::format("kernels.cu:{}", 1 + std::count(before.begin(), before.end(), '\n'));
}

TEST(Steps, EveryKindOfRingStepPassesOnACorrectKernel) {
  EXPECT_EQ(format_ring_findings(R"(
  - send: {to: echo, message: {value: 1, copies: 2}, repeat: 20}
  - send: {to: echo, messages: [{value: 2000, copies: 1}, {value: 4}]}
  - receive: {from: echo, count: 40, expect: {value: 1, third: 0.333}, tolerance: 0.001}
  - receive: {from: echo, expect: {value: 2000}}
  - receive: {from: echo, count: 0}
  - check: {kernel: echo, state: {sum: 2124, log: log}, control: {messages_processed: 22, last_error: None}}
  - check: {kernel: echo, metrics: {requests: 22, last: 4}, alerts: [{severity: Warning, type: HighLatency}]}
  - check: {buffer: log, equals: [2124]}
  - deactivate: mirror
  - send: {to: mirror, messages: [{value: 1}, {value: 2}, {value: 3}], repeat: 2}
  - receive: {from: mirror, count: 0}
  - activate: mirror
  - receive: {from: mirror, expect: [{value: 1}, {value: 2}, {value: 3}]}
  - terminate: mirror
  - receive: {from: mirror, unordered: true, expect: [{}, {value: 3}, {value: 1}]}
  - check: {kernel: mirror, control: {has_terminated: true}, alerts: []})"),
            "");
}

TEST(Steps, MessagesBeyondTheCapacityOfAnInactiveKernelStayInOrder) {
  const std::string pending_sends = R"(
  - deactivate: echo
  - send: {to: echo, messages: [{value: 1, copies: 1}, {value: 2, copies: 1}, {value: 3, copies: 1}], repeat: 2}
  - send: {to: echo, message: {value: 4, copies: 1}}
  - receive: {from: echo, count: 0}
)";
  const std::string receive =
      "\n  - receive: {from: echo, expect: [[1], [2], [3], [1], [2], [3], [4]]}";
  EXPECT_EQ(format_ring_findings(pending_sends + "  - activate: echo" + receive), "");
  EXPECT_EQ(format_ring_findings(pending_sends + "  - terminate: echo" + receive), "");
  EXPECT_THAT(format_ring_findings(pending_sends),
              HasSubstr("s.yaml:10: expectation on echo: 7 replies are left over"));
  EXPECT_THAT(format_ring_findings(pending_sends + "  - send: {to: echo, repeat: 1e12}" + receive),
              HasSubstr("s.yaml:12: expectation on echo: 7 replies are missing"));
}

TEST(Steps, AWrongReplyShowsTheFieldAndTheMessageThatItAnswers) {
  EXPECT_THAT(format_ring_findings(R"(
  - send: {to: echo, messages: [{value: 1, copies: 1}, {value: 5, copies: 1}], repeat: 9}
  - receive: {from: echo, count: 18, expect: {value: 1}})"),
              AllOf(HasSubstr("s.yaml:8: expectation on reply 2 of 18 from echo"),
                    HasSubstr("value: expected 1, actual 5"),
                    HasSubstr("message 2 of 18 sent at tests/tools/sources/s.yaml:7")));
}

TEST(Steps, MissingAndExtraRepliesAreExpectationFindings) {
  const std::string send = "\n  - send: {to: echo, message: {value: 6, copies: 2}}\n";
  EXPECT_THAT(format_ring_findings(send + "  - receive: {from: echo, count: 3}"),
              HasSubstr("s.yaml:8: expectation on echo: 1 reply is missing"));
  EXPECT_THAT(format_ring_findings(send + "  - receive: {from: echo}"),
              AllOf(HasSubstr("s.yaml:8: expectation on echo: 1 reply is left over"),
                    HasSubstr("{value: 6, third: 2}")));
  EXPECT_THAT(
      format_ring_findings(
          send + "  - receive: {from: echo, count: 0}\n  - receive: {from: echo, count: 2}"),
      HasSubstr("s.yaml:8: expectation on echo: 2 replies are left over"));
  EXPECT_THAT(format_ring_findings("\n  - deactivate: echo" + send + "  - receive: {from: echo}"),
              HasSubstr("echo is Deactivated."));
}

TEST(Steps, UnorderedRepliesShowTheUnmatchedOnes) {
  EXPECT_THAT(format_ring_findings(R"(
  - send: {to: mirror, message: {value: 1}, repeat: 2}
  - receive: {from: mirror, unordered: true, expect: [{value: 2}, {value: 1}]})"),
              AllOf(HasSubstr("expected, and not received: {value: 2}"),
                    HasSubstr("received, and not expected: {value: 1, third: 0}")));
}

TEST(Steps, AFailedCheckShowsEachPart) {
  EXPECT_THAT(format_ring_findings(R"(
  - send: {to: echo, message: {value: 2000}}
  - check: {kernel: echo, state: {sum: 1}, control: {input_tail: 2}, metrics: {reqests: 1}, alerts: [{severity: Error}]})"),
              AllOf(HasSubstr("s.yaml:8: expectation on echo"),
                    HasSubstr("state.sum: expected 1, actual 2100"),
                    HasSubstr("control.input_tail: expected 2, actual 1"),
                    HasSubstr("did you mean 'requests'?"),
                    HasSubstr("alert expected, and not received: {severity: Error}")));
}

TEST(Steps, InvalidStepsAreRejectedAtTheirLine) {
  EXPECT_THAT(get_ring_error("\n  - send: {to: ecko}"),
              HasSubstr("s.yaml:7: there is no kernel 'ecko'; did you mean 'echo'?"));
  EXPECT_THAT(get_ring_error("\n  - send: {to: echo, file: none.jsonl}"),
              HasSubstr("s.yaml:7: cannot read"));
  EXPECT_THAT(get_ring_error("\n  - receive: {from: echo, count: 2, expect: [{}]}"),
              HasSubstr("s.yaml:7: 'count' is 2"));
  EXPECT_THAT(get_ring_error("\n  - check: {kernel: mirror, state: {}}"),
              HasSubstr("no third parameter"));
  EXPECT_THAT(get_ring_error("\n  - check: {buffer: log, offset: 1, equals: [0]}"),
              HasSubstr("has only 1"));
  EXPECT_THAT(get_ring_error("\n  - terminate: echo\n  - send: {to: echo}"),
              HasSubstr("s.yaml:8: "));
  EXPECT_THAT(get_ring_error("\n  - terminate: echo\n  - activate: echo"), HasSubstr("s.yaml:8: "));
  for (const char* shape :
       {"block: 2048", "block: [1, 1, 128]", "grid: [1, 70000]", "shared_bytes: 1e9"}) {
    EXPECT_THAT(test::capture_error([&] { format_findings(make_mode_plan("Race", shape)); }).what(),
                HasSubstr("s.yaml:4: "))
        << shape;
  }
  EXPECT_THAT(test::capture_error([] { make_mode_plan("Race, out", "block: 1"); }).what(),
              HasSubstr("takes 2 arguments, and 'args' has 3"));
}

TEST(Steps, MessagesAndExpectationsComeFromFiles) {
  const test::TemporaryDirectory directory;
  const std::string file = directory.write("é 1.jsonl", "{\"value\": 3}\r\n\r\n{\"value\": 4}");
  EXPECT_EQ(format_ring_findings(std::format("\n  - send: {{to: mirror, file: '{0}'}}"
                                             "\n  - receive: {{from: mirror, expect_file: '{0}'}}",
                                             file)),
            "");
}

TEST(Outcomes, TheTranscriptAndSummaryContainUnreceivedReplies) {
  const Plan plan =
      make_ring_plan("\n  - send: {to: echo, messages: [{value: 9}, {value: 3, copies: 2}]}");
  const RunOutcome outcome = ScenarioWorkload(plan, {.shown_reply_count = 1})
                                 .run({.records_transcript = true, .summarizes_kernels = true});
  EXPECT_EQ(outcome.verdict, Verdict::pass);
  const Transcript::Kernel& echo = outcome.transcript.kernels.at(0);
  ASSERT_EQ(echo.replies.size(), 2);
  EXPECT_EQ(echo.replies[1].request, 1);
  EXPECT_EQ(format_value(*echo.state_type, echo.state.data()), "{sum: 112, log: 0x1000000000000}");
  EXPECT_EQ(format_value(*get_builtin_type("i32"), outcome.transcript.buffers.at(0).bytes.data()),
            "112");
  const KernelSummary& summary = outcome.kernels.at(0);
  EXPECT_EQ(summary.handled, 2);
  EXPECT_EQ(summary.unexpected_replies, 2);
  EXPECT_THAT(summary.shown_replies, ElementsAre("to message 2: {value: 3, third: 1}"));
  EXPECT_EQ(summary.metrics.size(), 2);
}

TEST(Outcomes, APlanWithOtherStepsAndCapacitiesReusesTheCode) {
  const Plan first = make_ring_plan(" []");
  Scenario changed = first.scenario;
  changed.kernels[0].config.queue_capacity = 2;
  changed.steps =
      make_ring_plan("\n  - check: {kernel: echo, control: {input_capacity: 2}}").scenario.steps;
  const Plan second = make_plan(changed, first);
  EXPECT_EQ(second.kernels[0].handler.program, first.kernels[0].handler.program);
  EXPECT_THAT(ScenarioWorkload(second).run({}).findings, IsEmpty());
}

TEST(Buffers, LaunchReadsAFilledBufferAndWritesAnUninitializedOne) {
  EXPECT_EQ(format_findings(parse_plan(R"(source: kernels.cu
buffers:
  in:  {type: u32, count: 1024, fill: iota}   # fill: a number, iota or random; or values: [..]; or file:
  out: {type: u32, count: 4}                  # with none of those, it is uninitialised
steps:
  - launch: {kernel: tree_reduce, grid: 4, block: [256, 1, 1], args: [in, out, 1024]}
  - check: {buffer: out, equals: [32640, 98176, 163712, 229248]}    # or equals_file:
)")),
            "");
}

TEST(Buffers, StructsAreFilledPassedAndCheckedByField) {
  EXPECT_THAT(format_findings(parse_plan(R"(source: kernels.cu
buffers:
  points: {type: Point, values: [{x: 1}, [2, 0.5]]}
  ones: {type: Point, count: 2, fill: 1}
steps:
  - launch: {kernel: shapes::shift<2>, block: 2, args: [points, {x: 10, y: 1}]}
  - check: {buffer: ones, equals: [{x: 1, y: 1}, {x: 1, y: 1}]}
  - check: {buffer: points, equals: [{x: 21}, {x: 22, y: 2.5}]}
  - check: {buffer: points, offset: 1, equals: [{y: 3}], tolerance: 0.25}
)")),
              AllOf(HasSubstr("s.yaml:9: expectation on points[1]"),
                    HasSubstr("points[1].y: expected 3 within 0.25, actual 2.5")));
}

TEST(Buffers, RandomContentsDependOnlyOnTheName) {
  const std::string text = R"(
buffers: {a: {type: f32, count: 9, fill: random}, b: {type: f32, count: 9, fill: random}}
steps: [check: {buffer: a, equals: [0.5, 0.5, 0.5, 0.5], tolerance: 0.5}])";
  const Plan plan = parse_plan(text);
  EXPECT_EQ(format_findings(plan), "");
  EXPECT_EQ(plan.buffers[0].contents, parse_plan(text).buffers[0].contents);
  EXPECT_NE(plan.buffers[0].contents, plan.buffers[1].contents);
}

TEST(Buffers, ACheckOfUninitializedMemoryHasANote) {
  EXPECT_THAT(format_findings(parse_plan(R"(source: kernels.cu
buffers: {out: {type: u32, count: 4}}
steps:
  - launch: {kernel: run_mode, args: [Race, out]}
  - check: {buffer: out, equals: [0, 0]})")),
              AllOf(HasSubstr("expectation on out[1]"), HasSubstr("memory that nothing wrote")));
}

TEST(Buffers, InvalidSizesAreRejected) {
  const auto get_error = [](const std::string& buffer) {
    return std::string(
        test::capture_error([&] {
          parse_plan("steps: [check: {buffer: a, equals: 0}]\nbuffers: {a: " + buffer + "}");
        }).what());
  };
  EXPECT_THAT(get_error("{type: u64, count: 1e18, fill: iota}"),
              HasSubstr("s.yaml:2: with 'a', the buffers are over the limit"));
  EXPECT_THAT(get_error("{type: u8, count: 1, values: [1, 2]}"), HasSubstr("'values' has 2"));
  EXPECT_THAT(get_error("{type: i32, count: 9, file: ../../host/scenario/corpus/numbers.txt}"),
              HasSubstr("holds 5 elements; it may be truncated"));
  EXPECT_THAT(get_error("{type: void, count: 1}}\nsource: kernels.cu #"), HasSubstr("has no size"));
  EXPECT_THAT(get_error("{type: u8, count: 1, fill: 256}"), HasSubstr("does not fit"));
  EXPECT_THAT(get_error("{type: u8, count: 1, fill: itoa}"), HasSubstr("a number, iota or random"));
}

TEST(Buffers, MustHaveTheElementTypeOfTheirPointer) {
  const auto bind = [](const std::string& type, const std::string& kernel) {
    return parse_plan(
        std::format("source: kernels.cu\nbuffers: {{b: {{type: {}, count: 8}}}}\n"
                    "steps: [launch: {{kernel: take_pointers, args: [{}]}}]",
                    type, kernel));
  };
  EXPECT_NO_THROW(bind("f32", "b, b, b, b, null"));
  EXPECT_NO_THROW(bind("u8", "b, b, b, b, b"));
  for (const char* type : {"i32", "f64", "u32"}) {
    EXPECT_THAT(test::capture_error([&] { bind(type, "b, null, null, null, null"); }).what(),
                HasSubstr(std::format("s.yaml:3: argument 1, floats is float*, but the buffer 'b' "
                                      "has the type {}",
                                      type)));
  }
  EXPECT_THROW(bind("f32", "null, null, null, null, b"), Error);
  EXPECT_THAT(test::capture_error([] {
                parse_plan(
                    "source: handlers.hpp\nbuffers: {log: {type: u32, count: 1}}\n"
                    "kernels: [{handler: echo, block_size: 2, state: {log: log}}]");
              }).what(),
              HasSubstr("s.yaml:3: state.log is int*, but the buffer 'log' has the type u32"));
}

TEST(UndefinedValues, AreWarpMisuseOnlyIfTheyChangeTheOutcome) {
  const std::string check = "  - check: {buffer: out, equals: [7, 0]}";
  EXPECT_EQ(format_findings(make_mode_plan("DiscardUndefined", "block: 2", check)), "");
  for (const std::string& rest : {check, std::string()}) {
    EXPECT_THAT(format_findings(make_mode_plan("UseUndefined", "block: 2", rest)),
                AllOf(HasSubstr(find_line("the shuffle") + ": warp-misuse"), HasSubstr("out[1]"),
                      testing::Not(HasSubstr("s.yaml"))));
  }
  EXPECT_THAT(format_findings(make_mode_plan("DiscardUndefined", "block: 2",
                                             "  - check: {buffer: out, equals: 8}")),
              HasSubstr("s.yaml:5: expectation"));
}

TEST(StaleReads, AreListedAfterTheFailedExpectation) {
  EXPECT_THAT(format_findings(make_mode_plan("Stale", "grid: 2",
                                             "  - check: {buffer: out, offset: 2, equals: 1}"),
                              2000),
              testing::ContainsRegex("expected 1, actual 0\n.*out\\[0\\]"));
}

TEST(Suppressions, MatchOnlyTheirLocationsAndUnusedOnesAreReported) {
  const auto explore_with = [](const std::string& kind, const std::string& at) {
    return explore_plan(
        make_mode_plan("Race", "block: 2",
                       std::format("suppressions:\n  - {{kind: {}, at: {}, reason: meant}}\n"
                                   "  - {{kind: data-race, at: other.cu, reason: old}}",
                                   kind, at)),
        {.schedules = 4, .jobs = 2});
  };
  const std::string race = "'" + find_line("the race") + "'";
  for (const std::string& at : {race, std::format("[sources/kernels.cu, {}]", race)}) {
    const Report report = explore_with("data-race", at);
    EXPECT_EQ(report.verdict, Verdict::pass);
    EXPECT_THAT(report.notes, ElementsAre(HasSubstr("s.yaml:7: warning: unused suppression")));
  }
  EXPECT_EQ(explore_with("uninitialized-read", race).verdict, Verdict::fail);
  EXPECT_EQ(explore_with("data-race", "nels.cu").verdict, Verdict::fail);
  EXPECT_EQ(explore_with("data-race", std::format("[{}, 'kernels.cu:1']", race)).verdict,
            Verdict::fail);
}

TEST(Seeds, TheFirstFailingSeedIsTheSameHoweverTheWorkIsSplit) {
  const Plan plan =
      make_mode_plan("Tickets", "grid: 3", "  - check: {buffer: out, offset: 1, equals: 0}");
  std::uint64_t start = 0;
  while (explore_plan(plan, {.seed = start, .schedules = 2}).verdict != Verdict::pass)
    ASSERT_LT(++start, 999);
  const Report serial = explore_plan(plan, {.seed = start, .schedules = 5000});
  ASSERT_EQ(serial.verdict, Verdict::fail);
  EXPECT_EQ(serial.seed, start + serial.schedule_count - 1);
  EXPECT_EQ(format_text(explore_plan(plan, {.seed = start, .schedules = 5000, .jobs = 3}), {}),
            format_text(serial, {}));

  std::uint64_t lowest = UINT64_MAX;
  for (std::uint64_t i = 1; i <= 3; ++i) {
    const Report shard = explore_plan(plan, {.seed = start, .schedules = 5000, .shard = {i, 3}});
    lowest = std::min(lowest, shard.findings.at(0).seed.value());
  }
  EXPECT_EQ(lowest, serial.seed);
}

TEST(Seeds, CountIsAsRequested) {
  const Plan plan = make_mode_plan("Tickets", "grid: 2");
  EXPECT_EQ(explore_plan(plan, {}).schedule_count, 200);
  EXPECT_EQ(explore_plan(plan, {.seed = 5}).schedule_count, 1);
  EXPECT_EQ(explore_plan(plan, {.schedules = 9000, .jobs = 2}).schedule_count, 9000);
  EXPECT_EQ(explore_plan(plan, {.schedules = 10, .shard = {1, 3}}).schedule_count, 3);
  EXPECT_EQ(explore_plan(plan, {.schedules = 10, .shard = {3, 3}}).schedule_count, 4);
  EXPECT_EQ(explore_plan(plan, {.schedules = 2, .shard = {2, 3}}).schedule_count, 0);
  EXPECT_EQ(explore_plan(make_mode_plan("Tickets", "grid: 2", "schedules: 3"), {}).schedule_count,
            3);
}

}  // namespace
}  // namespace ring
