#include <gmock/gmock.h>

#include "tests/sim/kernel_file.hpp"

namespace ring::test {
namespace {

const KernelFile& get_kernels() {
  static const KernelFile kernels("progress.cu");
  return kernels;
}

TEST(Progress, EveryThreadAcquiresASpinLock) {
  get_kernels().expect_clean("spin_lock", {3, 33}, 20, {99});
  get_kernels().expect_clean("exchange_lock", {3, 33}, 20, {99});
  get_kernels().expect_clean("spin_lock", {3, 33}, 20, {99}, false);
}

TEST(Progress, BoundedLoopIsNotAHang) {
  for (const bool checks : {true, false}) {
    get_kernels().expect_clean("bounded_retry", {}, 2, {100000}, checks);
    get_kernels().expect_clean("retry_counted_in_memory", {}, 2, {5000}, checks);
    get_kernels().expect_clean("another_thread_counts", {1, 2}, 2, {1}, checks);
    get_kernels().expect_clean("timeout", {}, 2, {1}, checks);
  }
}

TEST(Progress, BlocksThatFitStartWhileOthersSpin) {
  get_kernels().expect_clean("count_while_waiting_for_the_last_block", {3000, 1}, 2, {1});
  get_kernels().expect_clean("write_while_waiting_for_the_last_block", {3000, 1}, 1, {1});
}

TEST(Progress, ManyPollersOfOneCounterTakeLinearSteps) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    const Outcome outcome = get_kernels().run("all_increment_and_poll", {4224, 1}, {.seed = seed});
    EXPECT_EQ(outcome.format_report(), "");
    EXPECT_LT(outcome.record.steps, 4224 * 1000);
  }
}

TEST(Progress, InfiniteSpinNamesTheWordAndItsLastWriter) {
  get_kernels().expect_finding("spin_forever", {1, 40}, FindingKind::hang,
                               "polls out[3], which is 7. It was last written by block 0 thread 0");
}

TEST(Progress, InfiniteLoopsOfEveryShapeAreHangs) {
  for (const bool checks : {true, false}) {
    get_kernels().expect_finding("back_off_forever", {2, 3}, FindingKind::hang, "polls out[",
                                 checks);
    get_kernels().expect_finding("scan_flags_forever", {}, FindingKind::hang, "polls out[", checks);
    get_kernels().expect_finding("poll_through_a_barrier_forever", {2, 40}, FindingKind::hang,
                                 "no thread can", checks);
    get_kernels().expect_finding("barriers_forever", {1, 8}, FindingKind::hang, "no thread can",
                                 checks);
    get_kernels().expect_finding("shuffles_forever", {1, 32}, FindingKind::hang, "no thread can",
                                 checks);
  }
}

TEST(Progress, InfiniteTraversalOfPlainMemoryIsDetectedWithLittleWork) {
  get_kernels().expect_finding("traverses_a_cycle", {1, 32}, FindingKind::hang, "no thread can");
  EXPECT_LT(get_kernels().run("traverses_a_cycle", {1, 32}).record.work, 50'000'000);
}

TEST(Progress, ASpinOnAPlainVariableIsAHangOrARace) {
  get_kernels().expect_finding("plain_spin", {1, 2}, FindingKind::hang, "spin");
  get_kernels().expect_finding("plain_spin", {1, 2}, FindingKind::hang,
                               "no atomic or volatile read", false);
  get_kernels().expect_finding("plain_spin_with_a_writer", {2, 1}, FindingKind::data_race,
                               "out[0]");
}

TEST(Progress, TheStepLimitIsInconclusiveAndSaysWhereThreadsAre) {
  const Outcome outcome = get_kernels().run("count_forever", {1, 2}, {.max_steps = 5000});
  ASSERT_TRUE(outcome.inconclusive);
  EXPECT_THAT(outcome.format_report(), testing::HasSubstr("limit of 5000 steps"));
  EXPECT_THAT(outcome.format_report(), testing::HasSubstr("polls out[0]"));
  EXPECT_TRUE(outcome.record.findings.empty());
}

TEST(Progress, DeadlockReportsTheAwaitedThreads) {
  get_kernels().expect_finding("shuffle_against_a_barrier", {1, 32}, FindingKind::hang,
                               "waits for lanes 0xffff0000");
  get_kernels().expect_finding("block_exits_before_a_grid_barrier", {3, 8, 0, true},
                               FindingKind::hang, "1 of them have ended");
}

}  // namespace
}  // namespace ring::test
