#include <chrono>
#include <set>

#include <gmock/gmock.h>

#include <ringsim/host/observer.hpp>
#include <ringsim/host/scheduler.hpp>

#include "sim/scheduling/random_generator.hpp"
#include "tests/sim/kernel_file.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using testing::HasSubstr;

const KernelFile& get_kernels() {
  static const KernelFile kernels("execution.cu");
  return kernels;
}

TEST(Schedules, SameSeedRepeatsAndOtherSeedsDiffer) {
  std::set<std::vector<unsigned>> orders;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto order = get_kernels().run("take_tickets", {2, 40}, {.seed = seed}).out;
    EXPECT_EQ(get_kernels().run("take_tickets", {2, 40}, {.seed = seed}).out, order);
    EXPECT_EQ(get_kernels().run("take_tickets", {2, 40}, {.seed = seed, .checks = false}).out,
              order);
    orders.insert(order);
  }
  EXPECT_GE(orders.size(), 18);
}

// An observed run uses none of the dispatcher's fast paths.
TEST(Schedules, ObserverDoesNotChangeTheSchedule) {
  struct NullObserver final : sim::Observer {
    void on_event(const sim::Event& /*event*/, const sim::Symbolizer& /*names*/) override {}
  };
  struct LongSliceScheduler final : sim::Scheduler {
    explicit LongSliceScheduler(unsigned seed) : rng(seed) {}
    sim::TimeSlice pick(const sim::SchedulingPoint& point) override {
      const sim::ReadyBlock* block = point.ready[rng.draw_uniform(point.ready.size())];
      return {block, block->next_from(rng.draw_uniform(100)), 1 + rng.draw_uniform(150)};
    }
    unsigned choose(const sim::ChoicePoint& choice_point) override {
      return rng.draw_uniform(choice_point.option_count);
    }
    sim::SplitMix64 rng;
  };
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto run = [&](std::shared_ptr<sim::Observer> observer) {
      return get_kernels().run("mixes_all_step_kinds", {3, 150},
                               {.scheduler = std::make_shared<LongSliceScheduler>(seed),
                                .observer = std::move(observer)});
    };
    const Outcome unobserved = run(nullptr);
    const Outcome observed = run(std::make_shared<NullObserver>());
    ASSERT_EQ(unobserved.format_report(), "");
    ASSERT_EQ(unobserved.out, observed.out) << "seed " << seed;
    ASSERT_EQ(unobserved.record.steps, observed.record.steps);
  }
}

TEST(Schedules, EachStartsFromTheModulesInitialData) {
  get_kernels().expect_clean("count_launches", {}, 3, {41});
}

TEST(Schedules, CoexistingDevicesHaveSeparateVariables) {
  const std::array devices{make_simulator_backend({}), make_simulator_backend({})};
  const auto launch = [](Backend& device) {
    const Address out = device.allocate({"out", 4});
    device.join(device.launch(get_kernels().make_launch("count_launches", {}, out)));
    unsigned count = 0;
    device.read(out, std::as_writable_bytes(std::span(&count, 1)));
    return count;
  };
  EXPECT_EQ(launch(*devices[0]), 41);
  EXPECT_EQ(launch(*devices[1]), 41);
  EXPECT_EQ(launch(*devices[0]), 42);
}

TEST(Schedules, AddressesDoNotDependOnEarlierRuns) {
  const auto get_addresses = [] {
    return get_kernels().run("stores_addresses", {2, 40}, {.seed = 1}).out;
  };
  const std::vector<unsigned> expected = get_addresses();
  for (unsigned seed = 2; seed < 6; ++seed) {
    get_kernels().run("mixes_all_step_kinds", {3, 150}, {.seed = seed});
    get_kernels().run("asserts", {300, 64}, {.seed = seed});
    make_simulator_backend({})->allocate({"large", std::size_t{seed} << 22});
    ASSERT_EQ(get_addresses(), expected) << "after seed " << seed;
  }
}

TEST(Schedules, OnlyARunWithoutAtomicsOrActiveMasksIsScheduleIndependent) {
  EXPECT_TRUE(get_kernels().run("grid_barrier", {3, 40, 0, true}).record.is_schedule_independent);
  EXPECT_FALSE(get_kernels().run("take_tickets", {2, 40}).record.is_schedule_independent);
  EXPECT_FALSE(get_kernels().run("active_masks", {1, 32}).record.is_schedule_independent);
  EXPECT_FALSE(get_kernels().run("count_launches", {1, 2}).record.is_schedule_independent);
}

TEST(Launches, BlocksStartOnceEachInAnyOrder) {
  std::set<std::vector<unsigned>> orders;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const DeviceLimits limits{.resident_blocks = 1, .block_order = BlockOrder::any};
    const auto out =
        get_kernels().run("take_tickets", {3, 1}, {.seed = seed, .limits = limits}).out;
    const std::vector order(out.begin() + 1, out.begin() + 4);
    ASSERT_THAT(order, testing::UnorderedElementsAre(0, 1, 2));
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 6);
}

TEST(Launches, InvalidShapeIsAnError) {
  const auto get_launch_error = [](LaunchShape shape) {
    return capture_error([&] { get_kernels().run("take_tickets", shape); });
  };
  EXPECT_THAT(get_launch_error({1, 1025}).what(), HasSubstr("too large"));
  EXPECT_THAT(get_launch_error({0, 1}).what(), HasSubstr("at least 1"));
  EXPECT_THAT(get_launch_error({1, 1, 1 << 20}).what(), HasSubstr("bytes of shared memory"));
  EXPECT_THAT(get_launch_error({265, 1024, 0, true}).what(), HasSubstr("room for 264"));
}

TEST(Barriers, DoNotWaitForExitedThreads) {
  for (const bool checks : {true, false})
    get_kernels().expect_clean("some_threads_wait", {200, {70, 3}}, 10, {200 * 6 * 6}, checks);
}

TEST(Barriers, DifferentLinesDiverge) {
  get_kernels().expect_finding("barriers_in_both_branches", {1, 64},
                               FindingKind::barrier_divergence, "same barrier");
}

TEST(Barriers, AGridBarrierNeedsACooperativeLaunch) {
  get_kernels().expect_clean("grid_barrier", {3, 40, 0, true});
  get_kernels().expect_finding("grid_barrier", {3, 40}, FindingKind::barrier_divergence,
                               "not cooperative");
}

TEST(Warps, ActiveMaskSplitsLanesIntoGroupsAndOftenJustOne) {
  unsigned converged_count = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto masks = get_kernels().run("active_masks", {1, 32}, {.seed = seed}).out;
    for (unsigned lane = 1; lane < 32; lane += 2)
      for (unsigned other = 0; other < 32; ++other)
        ASSERT_EQ((masks[lane] >> other & 1) != 0, masks[other] == masks[lane]);
    converged_count += masks[1] == 0xaaaaaaaa;
  }
  EXPECT_GT(converged_count, 30);
  EXPECT_LT(converged_count, 100);
}

TEST(Warps, ShuffleFromAnAbsentLaneReturnsARecordedUndefinedValue) {
  const Outcome first = get_kernels().run("fetches_from_an_absent_lane", {1, 4}, {.seed = 1});
  const Outcome second = get_kernels().run("fetches_from_an_absent_lane", {1, 4},
                                           {.seed = 1, .vary_undefined_values = true});
  EXPECT_EQ(first.format_report(), "");
  EXPECT_EQ(first.out[2], 1);
  EXPECT_EQ(first.out[3], ~second.out[3]);
  EXPECT_EQ(get_kernels()
                .run("fetches_from_an_absent_lane", {1, 4}, {.vary_undefined_values = true})
                .out[3],
            0);
  EXPECT_EQ(first.record.undefined_shuffles.size(), 1);
}

TEST(Warps, MisuseIsReported) {
  get_kernels().expect_finding("masks_disagree", {1, 32}, FindingKind::warp_misuse, "0x00ffffff");
  get_kernels().expect_finding("invalid_shuffle_width", {1, 32}, FindingKind::warp_misuse,
                               "width of 12");
}

TEST(Threads, PrintfOutputIsRecorded) {
  EXPECT_EQ(get_kernels().run("prints", {}).record.output, "thread 0 of one\n");
}

TEST(Threads, LongArithmeticInOtherThreadsDoesNotDelayAFailure) {
  const auto start_time = std::chrono::steady_clock::now();
  get_kernels().expect_finding("asserts_before_others_compute", {1, 2}, FindingKind::assertion,
                               "!= 0");
  EXPECT_LT(std::chrono::steady_clock::now() - start_time, std::chrono::seconds(15));
}

TEST(Threads, FaultIsReportedAndTheProcessContinues) {
  for (const bool checks : {true, false}) {
    get_kernels().expect_finding("asserts", {300, 64}, FindingKind::assertion, "block 2 thread 50",
                                 checks);
    get_kernels().expect_finding("traps", {1, 64}, FindingKind::crash, "block 0 thread 3", checks);
    get_kernels().expect_finding("overflows_its_stack", {}, FindingKind::crash, "stack overflow",
                                 checks);
    get_kernels().expect_finding("divides_by_zero", {}, FindingKind::undefined_behavior,
                                 "division by zero", checks);
    get_kernels().expect_finding("dereferences_null", {1, 128},
                                 checks ? FindingKind::out_of_bounds : FindingKind::crash,
                                 "block 0 thread 77", checks);
  }
  get_kernels().expect_clean("take_tickets", {2, 40}, 1, {80});
}

TEST(Arithmetic, OperationsThatDifferBetweenCpuAndGpuAreUndefined) {
  get_kernels().expect_finding("oversized_shift", {}, FindingKind::undefined_behavior,
                               "32-bit value by 32");
  get_kernels().expect_finding("out_of_range_cast", {}, FindingKind::undefined_behavior,
                               "does not fit in 'int'");
}

}  // namespace
}  // namespace ring::test
