#include <gmock/gmock.h>

#include "tests/sim/kernel_file.hpp"

namespace ring::test {
namespace {

constexpr FindingKind kRace = FindingKind::data_race;
constexpr FindingKind kOutOfBounds = FindingKind::out_of_bounds;

const KernelFile& get_kernels() {
  static const KernelFile kernels("memory.cu");
  return kernels;
}

TEST(Races, AreExactToTheByte) {
  get_kernels().expect_clean("neighbouring_bytes", {3, 35}, 10, {0x01010101});
  get_kernels().expect_finding("byte_in_a_word", {2, 1}, kRace, "out[1]");
}

TEST(Races, NameTheVariableAndField) {
  get_kernels().expect_finding("race_on_a_field", {1, 64}, kRace, "accounts[5].balances[2]");
  EXPECT_EQ(get_kernels().run("race_on_a_field", {1, 64}).record.findings.at(0).count, 63);
}

TEST(Races, EveryReaderMustBeWaitedFor) {
  get_kernels().expect_clean("all_readers_are_waited_for", {1, 64});
  for (unsigned seed = 0; seed < 50; ++seed)
    EXPECT_THAT(get_kernels()
                    .run("one_of_many_readers_is_not_waited_for", {1, 64}, {.seed = seed})
                    .format_report(),
                testing::HasSubstr("block 0 thread 17"));
  get_kernels().expect_finding("one_of_many_readers_is_not_waited_for", {1, 64}, kRace, "out[0]");
}

TEST(Races, AnObservedWritePrecedesWhatFollowsWithNoFence) {
  get_kernels().expect_clean("last_block_resets_the_counter", {20, 1}, 50, {0});
  get_kernels().expect_clean("reset_after_many_other_writes", {4, 1}, 10, {0, 3000});
}

TEST(Races, AReleaseReachesLaterWritesAndLateReaders) {
  get_kernels().expect_clean("release_then_relaxed_store", {2, 1}, 100, {5});
  get_kernels().expect_clean("release_outlives_many_writes", {3, 1}, 3, {5});
}

TEST(Races, AWarpBarrierOrdersOnlyItsLanes) {
  get_kernels().expect_clean("half_warps_sync_separately", {1, 32}, 20, {1, 0});
  get_kernels().expect_finding("half_warps_read_across", {1, 32}, kRace, "No __syncwarp()");
}

TEST(Races, ReportDistinguishesMissingReleaseFromMissingAcquire) {
  get_kernels().expect_finding("no_acquire", {2, 1}, kRace, "did not acquire it");
  get_kernels().expect_finding("no_release", {2, 1}, kRace, "with no release");
  get_kernels().expect_finding("narrow_fence", {2, 1}, kRace, "too narrow a scope");
}

TEST(Races, ADevicesUpdateIsNotAtomicAgainstTheHost) {
  const auto device = make_simulator_backend({.keep_going = true});
  const Address word = device->allocate({"word", 4, Allocation::MemoryKind::mapped, true});
  const LaunchId launch =
      device->launch(get_kernels().make_launch("updates_the_hosts_word", {}, word));
  device->await(std::array{Watch{word, 4, 0}}, "the update");
  device->store(word, 4, 9, Backend::Order::relaxed);
  device->join(launch);
  EXPECT_THAT(to_text(device->record().findings.at(0)), testing::HasSubstr("Over PCIe"));
}

TEST(Races, FreeingCountsAsAWrite) {
  get_kernels().expect_finding("frees_during_a_read", {1, 2}, kRace, "a heap block");
}

TEST(StaleReads, AFailureNamesTheReadAndTheWriteThatItMissed) {
  get_kernels().expect_finding("stale_data", {2, 1}, FindingKind::assertion,
                               "read a stale 0 from out[1]");
  get_kernels().expect_finding("stale_data", {2, 1}, FindingKind::assertion,
                               "no fence orders the two writes: put __threadfence() between them");
  get_kernels().expect_finding("stale_data_after_release", {2, 1}, FindingKind::assertion,
                               "did not acquire it: put __threadfence() after");
}

TEST(ReorderedWrites, UpdatesStayAtomic) {
  unsigned reordered_run_count = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto run = get_kernels().run("moves_tokens", {4, 3}, {.seed = seed});
    ASSERT_EQ(run.format_report(), "") << "seed " << seed;
    ASSERT_EQ(run.out[0] + run.out[1] + run.out[2] + run.out[3], 4 * 3 * 3) << "seed " << seed;
    ASSERT_EQ(run.out[4], 4 * 3 * 12) << "seed " << seed;
    reordered_run_count += !run.record.stale_reads.empty();
  }
  EXPECT_GT(reordered_run_count, 50);
}

TEST(UninitializedMemory, CopyingAPartlyInitializedStructIsNoFinding) {
  get_kernels().expect_clean("copies_a_partly_initialized_struct", {}, 1, {10});
}

TEST(UninitializedMemory, SharedMemoryIsNewForEachBlock) {
  get_kernels().expect_finding("reads_what_the_last_block_wrote", {3000, 1},
                               FindingKind::uninitialized_read, "block 2999");
}

TEST(Bounds, InvalidAccessNamesTheNearestRegion) {
  get_kernels().expect_finding("overruns_shared_through_a_pointer", {1, 32}, kOutOfBounds,
                               "first[32]");
  get_kernels().expect_finding("overruns_dynamic_shared", {1, 32, 124}, kOutOfBounds,
                               "has 124 bytes");
  get_kernels().expect_finding("writes_before_the_buffer", {1, 32}, kOutOfBounds, "out[-1]");
  get_kernels().expect_finding("oversized_memset", {}, kOutOfBounds, "100 bytes runs past the end");
  get_kernels().expect_finding("uses_after_free", {}, kOutOfBounds, "after it was freed");
}

TEST(Bounds, ManyHeapBlocksHaveGapsBetweenThem) {
  get_kernels().expect_clean("keeps_many_heap_blocks", {20, 256}, 2, {3 * 20 * 256});
  get_kernels().expect_finding("overruns_a_late_heap_block", {}, kOutOfBounds, "has 16 bytes");
}

TEST(Bounds, AVectorNeedsItsAlignment) {
  get_kernels().expect_finding("loads_a_misaligned_vector", {}, FindingKind::misaligned,
                               "multiple of 16");
}

}  // namespace
}  // namespace ring::test
