#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "sim/scheduling/schedule.hpp"
#include "tests/sim/scheduling/kernels.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

class Strategy : public testing::TestWithParam<std::string> {
 protected:
  static SimulatorOptions make_options(std::uint64_t seed) {
    return {.seed = seed, .max_steps = 20'000'000, .scheduler = strategy(GetParam(), seed)};
  }
};

Words run_mix_atomics(const SimulatorOptions& options, unsigned rounds) {
  return run_kernel("mix_atomics", {3, 40}, options, {0, 0, 0, 0, 0, 0, 0, rounds});
}

TEST_P(Strategy, CompletesSpinLoopsThatNeverPark) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    EXPECT_EQ(run_kernel("spin_and_write", {2, 40}, make_options(seed))[1], 80U);
    EXPECT_EQ(run_kernel("spin_and_count", {2, 40}, make_options(seed))[1], 80U);
  }
}

TEST_P(Strategy, GivesEachSeedADistinctRepeatableSchedule) {
  std::set<Words> results;
  for (unsigned seed = 0; seed < 20; ++seed) results.insert(run_mix_atomics(make_options(seed), 3));
  EXPECT_EQ(results.size(), 20U);
  for (unsigned seed = 20; seed-- > 0;)
    EXPECT_TRUE(results.contains(run_mix_atomics(make_options(seed), 3)));
}

TEST_P(Strategy, VariesTheOrderOfFences) {
  unsigned races = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    try {
      run_kernel("race_behind_fences", {2, 1}, make_options(seed));
    } catch (const Failure& failure) {
      races += failure.findings().front().kind == FindingKind::data_race;
    }
  }
  EXPECT_THAT(races, testing::AllOf(testing::Gt(0U), testing::Lt(40U)));
}

TEST_P(Strategy, IsRecordedAndReplayedExactlyThroughLongTimeSlices) {
  for (unsigned seed = 0; seed < 2; ++seed) {
    const Words result = run_mix_atomics(make_options(seed), 400);
    const auto recorder = std::make_shared<sim::Recorder>(strategy(GetParam(), seed), seed);
    EXPECT_EQ(run_mix_atomics({.scheduler = recorder}, 400), result);
    const auto replayer = std::make_shared<sim::Replayer>(recorder->get_schedule(),
                                                          sim::Replayer::Mismatch::throw_error);
    EXPECT_EQ(run_mix_atomics({.scheduler = replayer}, 400), result);
    EXPECT_EQ(replayer->get_replayed_count(), recorder->get_schedule().deviations.size());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Strategy, testing::ValuesIn(get_strategy_names()),
                         [](const auto& info) {
                           std::string name = info.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Mix, HasFewContextSwitchesAtSeedZero) {
  const auto recorder = std::make_shared<sim::Recorder>(sim::make_default_scheduler(0), 0);
  run_mix_atomics({.scheduler = recorder}, 2000);
  const std::size_t switches =
      std::ranges::count_if(recorder->get_schedule().deviations, &sim::Deviation::is_switch);
  EXPECT_LT(switches, 120 * 2000 * 3 / 50);
}

TEST(Mix, VariesHowManyBlocksStartAtOnceButNotAtSeedZero) {
  std::set<unsigned> thread_counts;
  for (unsigned seed = 0; seed < 50; ++seed)
    thread_counts.insert(sim::make_default_scheduler(seed)->get_target_runnable_thread_count());
  EXPECT_LT(*thread_counts.begin(), sim::Scheduler::kDefaultRunnableThreadCount);
  EXPECT_GT(*thread_counts.rbegin(), sim::Scheduler::kDefaultRunnableThreadCount);
  EXPECT_EQ(sim::make_default_scheduler(0)->get_target_runnable_thread_count(),
            sim::Scheduler::kDefaultRunnableThreadCount);
}

TEST(Strategies, AreListedWhenANameIsUnknown) {
  EXPECT_THAT(capture_error([] { strategy("fair", 0); }).what(),
              testing::HasSubstr("mix, random, pct"));
}

TEST(DefaultSchedule, PreemptsASpinLoopThatWrites) {
  const auto replayer =
      std::make_shared<sim::Replayer>(sim::Schedule{}, sim::Replayer::Mismatch::ignore);
  EXPECT_EQ(
      run_kernel("spin_and_write", {2, 2}, {.max_steps = 20'000'000, .scheduler = replayer})[1],
      4U);
}

}  // namespace
}  // namespace ring::test
