#include <algorithm>
#include <vector>

#include "tests/host/ring/findings.hpp"
#include "tests/host/ring/kernels/context.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using probes::Observation;
using probes::Probe;
using testing::ElementsAre;
using testing::HasSubstr;

const Source& get_source() {
  using Config = RingKernelConfig;
  static const Source kSource({
      .file = beside("kernels/context.hpp"),
      .handlers = {{{"probes::probe"},
                    Config("probe").with_block_size(40).with_domain(Domain::Banking)},
                   {{"probes::misuse_thread_dispatch"},
                    Config("per_thread")
                        .with_block_size(8)
                        .with_dispatch(Dispatch::thread)
                        .with_hlc(false)},
                   {{"probes::rotate"},
                    Config("rotate")
                        .with_block_size(2)
                        .with_grid_size(3)
                        .with_cooperative_groups()
                        .with_shared_bytes(8)}},
      .kernels = {{"probes::scale"}, {"probes::use_standalone_context"}},
  });
  return kSource;
}

class Context : public DeviceFixture {
 protected:
  /// The values that `thread` of the 40-thread block observed.
  std::vector<long long> observe(Probe probe, unsigned thread, std::size_t count) {
    kernel.send(probe);
    const std::vector<Observation> all = kernel.receive_batch(40);
    const Observation& observation = *std::find_if(
        all.begin(), all.end(), [&](const Observation& s) { return s.thread == thread; });
    return {observation.values, observation.values + count};
  }

  Finding trigger_finding(Probe probe) {
    return capture_finding([&] {
      kernel.send(probe);
      device.finish();
    });
  }

  Kernel<Probe, Observation> kernel =
      device.start(Handler<Probe, Observation>(get_source().handler("probe")));
};

TEST_F(Context, ReportsThreadAndKernelIds) {
  EXPECT_THAT(observe(Probe::identity, 35, 9), ElementsAre(35, 0, 40, 1, 35, 1, 3, true, true));
}

TEST_F(Context, BarriersOrderSharedMemory) {
  EXPECT_THAT(observe(Probe::barriers, 6, 2), ElementsAre(7, 33));
}

TEST_F(Context, FencesOrderAPlainWord) {
  EXPECT_THAT(observe(Probe::fences, 33, 1), ElementsAre(7));
}

TEST_F(Context, AtomicsReturnThePreviousValue) {
  EXPECT_THAT(observe(Probe::atomics, 0, 7), ElementsAre(40, 40, false, 5, true, 5, 6));
}

TEST_F(Context, ShufflesMoveAnyTriviallyCopyableType) {
  EXPECT_THAT(observe(Probe::shuffles, 2, 6), ElementsAre(5, 10, 4, 2, 3, 3));
  EXPECT_THAT(observe(Probe::shuffles, 31, 5), ElementsAre(5, 10, 31, 28, 30));
}

TEST_F(Context, VotesCountOnlyExistingLanes) {
  EXPECT_THAT(observe(Probe::votes, 0, 3), ElementsAre(0x55555555, false, true));
  EXPECT_THAT(observe(Probe::votes, 39, 3), ElementsAre(0x55, true, false));
}

TEST_F(Context, ReductionsSupportFullWarpsPartialWarpsAndMasks) {
  EXPECT_THAT(observe(Probe::reductions, 7, 5), ElementsAre(496, -28, 31, 16, 256));
  EXPECT_THAT(observe(Probe::reductions, 33, 5), ElementsAre(28, -4, 7, 4, 16));
  EXPECT_THAT(device.record().undefined_shuffles, testing::IsEmpty());
}

TEST_F(Context, ClockMergesTimestampsWithinTheSkewLimit) {
  EXPECT_THAT(observe(Probe::clock, 0, 7), ElementsAre(true, true, true, 42, true, true, 43));
  device.wait_until_quiet();
  const ControlBlock control = kernel.control_block();
  EXPECT_EQ(control.hlc_state.logical, 43U);
  EXPECT_EQ(control.error_count, 1U);
  EXPECT_EQ(static_cast<ErrorCode>(control.last_error), ErrorCode::InvalidMessage);
}

TEST_F(Context, TheDomainBelongsToTheKernel) {
  EXPECT_THAT(observe(Probe::domain, 0, 3), ElementsAre(true, 100, false));
}

TEST_F(Context, MetricsReachTheHost) {
  std::vector<MetricEntry> entries;
  kernel.on_metric([&](const MetricEntry& entry) { entries.push_back(entry); });
  EXPECT_THAT(observe(Probe::metrics, 0, 4), ElementsAre(3, 3, 3, false));
  EXPECT_THAT(observe(Probe::metrics, 0, 1), ElementsAre(3))
      << "they are flushed after each message";

  const auto& metrics = kernel.metrics().by_name;
  EXPECT_EQ(metrics.at("orders").value(), 14U);
  EXPECT_EQ(metrics.at("depth").value(), 2U);
  EXPECT_EQ(metrics.at("depth").greatest, 9U);
  EXPECT_EQ(metrics.at("match").kind, MetricKind::Latency);
  EXPECT_EQ(metrics.at("fills").value(), 12U);
  ASSERT_EQ(entries.size(), 12U);
  EXPECT_EQ(entries[0].kernel_id, kernel_id("probe"));
  EXPECT_EQ(entries[0].domain, Domain::Banking);
  EXPECT_LT(entries[0].timestamp, entries[1].timestamp);
}

TEST_F(Context, AFullMetricsBufferDropsAndCountsNewEntries) {
  for (int round = 0; round < 3; ++round)
    EXPECT_THAT(observe(Probe::overflow, 0, 2), ElementsAre(256, true));
  EXPECT_EQ(kernel.metrics().by_name.at("many").value(), 3U * 256);
  EXPECT_EQ(kernel.metrics().dropped, 3U * 44);
}

TEST_F(Context, AlertsReachTheHostWithTheirOrigin) {
  EXPECT_THAT(observe(Probe::alerts, 0, 3), ElementsAre(true, false, true));
  const std::vector<KernelAlert>& alerts = kernel.alerts();
  ASSERT_EQ(alerts.size(), 4U);
  EXPECT_EQ(alerts[0].severity, AlertSeverity::Error);
  EXPECT_EQ(alerts[0].type, AlertType::ProcessingError);
  EXPECT_EQ(alerts[1].type, AlertType::QueuePressure);
  EXPECT_EQ(alerts[2].severity, AlertSeverity::Critical);
  EXPECT_EQ(alerts[3].type, AlertType::HighLatency);
  EXPECT_STREQ(alerts[3].message.c_str(), "slow");
  EXPECT_EQ(alerts[3].value, 11U);
  EXPECT_EQ(alerts[3].kernel_id, kernel_id("probe"));
  EXPECT_EQ(alerts[3].domain, Domain::Banking);
  EXPECT_LT(alerts[2].timestamp, alerts[3].timestamp);
}

TEST_F(Context, PrintWritesTheThreadPosition) {
  observe(Probe::print, 0, 0);
  EXPECT_THAT(device.record().output, HasSubstr("block (0, 0, 0), thread (0, 0, 0), Simulator"));
}

TEST_F(Context, ANameThatIsTooLongFailsAtItsLine) {
  EXPECT_TRUE(has_site_at(trigger_finding(Probe::long_name), FindingKind::assertion, "too long"));
}

TEST_F(Context, ReturningWhileOthersWaitAtABarrierIsDivergence) {
  const Finding finding = trigger_finding(Probe::early_return);
  EXPECT_TRUE(has_site_at(finding, FindingKind::barrier_divergence, "without thread 0"));
  EXPECT_THAT(to_text(finding), HasSubstr("handler"));
  EXPECT_THAT(to_text(finding), testing::Not(HasSubstr("ringsim/ring/")));
}

TEST_F(Context, HangInAHandlerOmitsRingLoopLines) {
  device.start(Handler<Probe>(get_source().handler("per_thread")));
  const Finding finding = capture_finding([&] {
    kernel.send(Probe::spin);
    device.wait_until_quiet();
  });
  EXPECT_TRUE(has_site_at(finding, FindingKind::hang, "never exits"));
  EXPECT_THAT(to_text(finding), HasSubstr("with no thread in a handler: per_thread."));
  EXPECT_THAT(to_text(finding), testing::Not(HasSubstr("ringsim/ring/")));
}

TEST_F(Context, BarriersOnDifferentLinesDiffer) {
  const Finding finding = trigger_finding(Probe::two_barriers);
  EXPECT_TRUE(has_site_at(finding, FindingKind::barrier_divergence, "the first warp's"));
  EXPECT_TRUE(has_site_at(finding, FindingKind::barrier_divergence, "the second warp's"));
}

TEST_F(Context, BarriersOnOneLineDiffer) {
  EXPECT_TRUE(has_site_at(trigger_finding(Probe::two_on_one_line), FindingKind::barrier_divergence,
                          "one_line"));
}

TEST_F(Context, AGridBarrierNeedsACooperativeLaunch) {
  EXPECT_TRUE(has_site_at(trigger_finding(Probe::grid_barrier), FindingKind::barrier_divergence,
                          "not cooperative"));
}

TEST_F(Context, ARaceThroughAWrapperShowsTheHandlersLines) {
  const Finding finding = trigger_finding(Probe::race);
  EXPECT_TRUE(has_site_at(finding, FindingKind::data_race, "plain write"));
  EXPECT_TRUE(has_site_at(finding, FindingKind::data_race, "atomic add"));
  EXPECT_EQ(finding.subject, "on probe.state.data");
}

Finding trigger_thread_dispatch_finding(Probe probe) {
  return capture_finding([&] {
    Device device = simulator(1);
    device.start(Handler<Probe>(get_source().handler("per_thread")))
        .send_batch(std::vector(4, probe));
  });
}

TEST(ThreadDispatch, ReportsBarriersAndWarpOperations) {
  EXPECT_TRUE(has_site_at(trigger_thread_dispatch_finding(Probe::barriers),
                          FindingKind::barrier_divergence, "per-thread barrier"));
  EXPECT_TRUE(has_site_at(trigger_thread_dispatch_finding(Probe::votes), FindingKind::warp_misuse,
                          "per-thread vote"));
}

TEST(ThreadDispatch, ShowsARaceBetweenMessages) {
  const Finding finding = trigger_thread_dispatch_finding(Probe::race);
  EXPECT_TRUE(has_site_at(finding, FindingKind::data_race, "per-thread increment"));
  EXPECT_THAT(to_text(finding),
              testing::Not(HasSubstr("acquired")));  // internal flags of the ring loop
}

TEST(Clock, CannotBeUsedWhenItIsOff) {
  EXPECT_TRUE(has_site_at(trigger_thread_dispatch_finding(Probe::clock), FindingKind::assertion,
                          "with the clock off"));
}

TEST(Clock, IncrementsLogicalTimeOnlyAtEqualPhysicalTime) {
  const auto fields = [](HlcState state) { return std::pair(state.physical, state.logical); };
  using Pair = std::pair<std::uint64_t, std::uint64_t>;
  const HlcState state{10, 4};
  EXPECT_EQ(fields(state.apply_tick(11)), Pair(11, 0));
  EXPECT_EQ(fields(state.apply_tick(10)), Pair(10, 5));
  EXPECT_EQ(fields(state.apply_tick(3)), Pair(10, 5));
  EXPECT_EQ(fields(state.apply_receive({10, 8, 1}, 10)), Pair(10, 9));
  EXPECT_EQ(fields(state.apply_receive({10, 2, 1}, 10)), Pair(10, 5));
  EXPECT_EQ(fields(state.apply_receive({12, 2, 1}, 11)), Pair(12, 3));
  EXPECT_EQ(fields(state.apply_receive({12, 2, 1}, 13)), Pair(13, 0));
  EXPECT_EQ(fields(state.apply_receive({12, UINT64_MAX, 1}, 0)), Pair(13, 0));
  EXPECT_LT((HlcTimestamp{1, 9, 9}), (HlcTimestamp{2, 0, 0}));
  EXPECT_LT((HlcTimestamp{1, 1, 9}), (HlcTimestamp{1, 2, 0}));
  EXPECT_LT((HlcTimestamp{1, 1, 1}), (HlcTimestamp{1, 1, 2}));
}

TEST(CooperativeGrid, SharesABufferWithLaunchesAndTheHost) {
  const Handler<int, float, probes::Heights> handler(get_source().handler("rotate"));
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Device device = simulator(seed);
    const Buffer<float> elements = device.upload<float>({0, 1, 2, 3, 4, 5});
    const auto kernel = device.start_with(handler, {elements.pointer()});
    kernel.send(0);
    EXPECT_EQ(kernel.receive(), 1);
    device.launch(get_source().kernel("probes::scale"), {1, 6}, elements, 10.0F);
    elements.write(std::vector{7.0F}, 1);
    kernel.send(0);
    EXPECT_EQ(kernel.receive(), 7);
    ASSERT_THAT(elements.read(), ElementsAre(7, 30, 40, 50, 0, 10));
  }
}

TEST(StandaloneContext, RejectsDeviceOperationsOnTheHost) {
  HybridClock clock{};
  const RingContext ctx({33, 0, 0}, {}, {64, 1, 1}, {}, clock, 1, ContextBackend::Simulator);
  EXPECT_EQ(ctx.lane_id(), 1U);
  unsigned word = 0;
  EXPECT_THAT(capture_error([&] { ctx.atomic_add(&word, 1); }).what(),
              HasSubstr("only in a kernel"));
  const Device device = simulator();
  EXPECT_THAT(capture_error([&] { ctx.sync_threads(); }).what(), HasSubstr("only in a kernel"));
}

TEST(StandaloneContext, WorksInAnOrdinaryKernel) {
  Device device = simulator();
  const auto seen = device.allocate<Observation>(1);
  device.launch(get_source().kernel("probes::use_standalone_context"), {1, 1},
                device.allocate<HybridClock>(1, {.zeroed = true}),
                device.allocate<EventLog>(1, {.zeroed = true}), seen);
  EXPECT_THAT(seen.read()[0].values, ElementsAre(27, 3, 17, true, true, true, true, 1, true));
}

}  // namespace
}  // namespace ring::test
