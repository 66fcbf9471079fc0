// What a C++ test gets from the explorer, through the public API.
#include <gmock/gmock.h>

#include <ringsim/testing.hpp>

#include "tests/support/support.hpp"

namespace ring {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const Source& get_source() {
  static const Source source(
      {.file = beside("kernels.cu"),
       .handlers = {{{"reply_lane_count"}, RingKernelConfig("lanes").with_block_size(8)}},
       .kernels = {{"lose_update"}, {"store_lane_count"}, {"assert_lane_count"}}});
  return source;
}

int count_with_two_blocks(Device& device) {
  const auto counter = device.upload<int>({0}, {.name = "counter"});
  device.launch(get_source().kernel("lose_update"), {2, 1}, counter);
  return counter.read()[0];
}

void require_two_updates(Device& device) {
  if (count_with_two_blocks(device) != 2) throw Failure({{FindingKind::expectation, "on counter"}});
}

TEST(ExploreSchedules, ShrinksTheFirstFailureAndReportsItIdenticallyForAnyJobCount) {
  const ExplorationResult serial = explore_schedules({}, require_two_updates);
  ASSERT_FALSE(serial.has_passed());
  EXPECT_THAT(serial.format_report(), AllOf(HasSubstr("Shrunk to "), HasSubstr("kernels.cu:5"),
                                            HasSubstr("Replay: ring::simulator(")));
  EXPECT_EQ(explore_schedules({.jobs = 3}, require_two_updates).format_report(),
            serial.format_report());
  EXPECT_THAT(serial.format_report("json"), HasSubstr(R"("kind": "expectation")"));
  EXPECT_THAT([&] { serial.require_pass(); }, ThrowsMessage<Failure>(serial.format_report()));

  Device device = simulator(serial.get_findings().at(0).seed.value());
  EXPECT_EQ(count_with_two_blocks(device), 1);
}

TEST(ExploreSchedules, SavesAScheduleThatReplays) {
  const test::TemporaryDirectory directory;
  const std::filesystem::path file = directory / "lost.schedule";
  ASSERT_FALSE(explore_schedules({.save_schedule = file}, require_two_updates).has_passed());
  const ExplorationResult replayed = explore_schedules({.replay = file}, require_two_updates);
  EXPECT_EQ(replayed.get_schedule_count(), 1);
  EXPECT_EQ(replayed.get_findings().at(0).subject, "on counter");
}

TEST(ExploreSchedules, SearchesExhaustively) {
  EXPECT_FALSE(explore_schedules({.exhaustive = true}, require_two_updates).has_passed());
  const ExplorationResult result = explore_schedules({.exhaustive = true}, count_with_two_blocks);
  EXPECT_TRUE(result.has_passed());
  EXPECT_THAT(result.format_report(), HasSubstr("Every schedule is covered."));
}

TEST(ExpectSchedulesPass, ReportsAFailedAssertionWithItsCounterexample) {
  EXPECT_TRUE(expect_schedules_pass(
      {.schedules = 20}, [](Device& device) { EXPECT_GE(count_with_two_blocks(device), 1); }));
  const auto expect_two = [](Device& device) { EXPECT_EQ(count_with_two_blocks(device), 2); };
  EXPECT_NONFATAL_FAILURE(expect_schedules_pass({.jobs = 2}, expect_two), "Shrunk to ");
}

TEST(Launch, RejectsABufferOfAnotherNumericType) {
  Device device = simulator();
  const GlobalFunction& kernel = get_source().kernel("lose_update");
  EXPECT_THAT([&] { device.launch(kernel, {1, 1}, device.upload<float>({0})); },
              ThrowsMessage<Error>(HasSubstr("is int*, and was given a buffer of f32")));
  device.launch(kernel, {1, 1}, device.upload<char>({0, 0, 0, 0}));
}

const auto kThrowsWarpMisuse = ThrowsMessage<Failure>(
    AllOf(HasSubstr("kernels.cu:13: warp-misuse"), Not(HasSubstr("assert by"))));

class UndefinedShuffle : public testing::TestWithParam<std::uint64_t> {};

TEST_P(UndefinedShuffle, IsFoundInABufferEvenIfTheHostNeverReadsIt) {
  for (const bool reads : {false, true}) {
    Device device = simulator(GetParam());
    const auto out = device.upload<int>({0}, {.name = "out"});
    device.launch(get_source().kernel("store_lane_count"), {1, 20}, out, false);
    EXPECT_THAT([&] { reads ? static_cast<void>(out.read()) : device.finish(); },
                kThrowsWarpMisuse);
    EXPECT_EQ(device.record().findings.at(0).seed, GetParam());
  }
}

TEST_P(UndefinedShuffle, ReplacesTheAssertionThatItCauses) {
  Device device = simulator(GetParam() * 2);  // for an even seed, the second run passes
  EXPECT_THAT([&] { device.launch(get_source().kernel("assert_lane_count"), {1, 20}, false); },
              kThrowsWarpMisuse);
}

TEST_P(UndefinedShuffle, IsFoundInAReplyAfterCorrectOnes) {
  struct PaddedCount {
    int count;
    long long sequence;
  };
  Device device = simulator(GetParam());
  const auto kernel = device.start(Handler<bool, PaddedCount>(get_source().handler("lanes")));
  for (int i = 0; i < 20; ++i) {
    kernel.send(true);
    EXPECT_EQ(kernel.receive().count, 8);
  }
  const auto exchange_unguarded = [&] {
    kernel.send(false);
    kernel.receive();
  };
  EXPECT_THAT(exchange_unguarded, kThrowsWarpMisuse);
}

TEST_P(UndefinedShuffle, IsNoFindingIfItIsDiscardedOrOverwritten) {
  Device device = simulator(GetParam());
  const auto out = device.upload<int>({0});
  device.launch(get_source().kernel("assert_lane_count"), {1, 20}, true);
  device.launch(get_source().kernel("store_lane_count"), {1, 20}, out, false);
  device.launch(get_source().kernel("store_lane_count"), {1, 20}, out, true);
  device.finish();
  EXPECT_EQ(out.read()[0], 20);
}

INSTANTIATE_TEST_SUITE_P(Seeds, UndefinedShuffle, testing::Range<std::uint64_t>(0, 4));

}  // namespace
}  // namespace ring
