#include <sys/resource.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <vector>

#include "tests/host/ring/findings.hpp"
#include "tests/host/ring/kernels/traffic.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using testing::HasSubstr;
using traffic::Job;
using traffic::JobCounts;
using traffic::JobReply;
using traffic::Line;
using traffic::Page;
using Worker = Kernel<Job, JobReply, JobCounts>;

constexpr std::size_t kDispatchModeCount = 6;

/// The first kDispatchModeCount handlers process jobs, each with a different dispatch mode.
const Source& get_source() {
  using Config = RingKernelConfig;
  const Config threads = Config().with_dispatch(Dispatch::thread);
  const auto named = [](const char* id, Config config) { return config.id = id, config; };
  static const Source kSource(
      {.file = beside("kernels/traffic.hpp"),
       .handlers = {
           {{"traffic::handle_in_block"}, Config("block").with_block_size(33)},
           {{"traffic::handle_in_block"},
            Config("one").with_block_size(1).with_idle_sleep(0).with_message_sizes(20, 12)},
           {{"traffic::handle_in_block"}, Config("blocks").with_block_size(3).with_grid_size(3)},
           {{"traffic::handle_in_grid"},
            Config("grid").with_block_size(5).with_grid_size(2).with_cooperative_groups()},
           {{"traffic::handle_in_thread"}, named("threads", threads.with_block_size(7))},
           {{"traffic::handle_in_thread"},
            named("many", threads.with_block_size(3).with_grid_size(2))},
           {{"traffic::echo_page"}, Config("pages").with_block_size(2)},
           {{"traffic::echo_line"}, named("lines", threads)},
       }});
  return kSource;
}

Worker start_kernel(Device& device, const StartOptions& options = {}, std::size_t mode = 0) {
  return device.start(Handler<Job, JobReply, JobCounts>(get_source().handlers()[mode]), options);
}

using HostApi = DeviceFixture;

TEST_F(HostApi, EachReplyCarriesItsRequestId) {
  const Worker kernel = start_kernel(device);
  kernel.send_batch(std::vector<Job>{{10, 0}, {11, 2}, {12, 1}});
  for (const RequestId request : {1, 1, 2}) {
    const Reply<JobReply> reply = kernel.receive_reply();
    EXPECT_EQ(reply.request, request);
    EXPECT_EQ(reply.value.number, request + 10);
  }
  EXPECT_FALSE(kernel.try_receive());
}

TEST_F(HostApi, AFullRingFailsTrySendAndMakesSendWait) {
  const Worker kernel = start_kernel(device, {.queue_capacity = 2, .active = false});
  EXPECT_EQ(kernel.try_send_batch(std::vector<Job>(3, {1, 5})), 2U);
  EXPECT_FALSE(kernel.try_send({2, 1}));
  EXPECT_TRUE(kernel.control_block().input_queue_full());
  kernel.activate();
  kernel.send_batch(std::vector<Job>(20, {3, 5}));
  EXPECT_EQ(kernel.receive_batch(100).size(), 100U);
  device.wait_until_quiet();
  EXPECT_EQ(kernel.try_receive_batch(4).size(), 4U);
  EXPECT_EQ(kernel.try_receive_batch().size(), 6U);
}

TEST_F(HostApi, PollingReceivesAReply) {
  const Worker kernel = start_kernel(device);
  kernel.send({5, 1});
  std::optional<JobReply> reply;
  for (int polls = 0; !reply && polls < 1'000'000; ++polls) reply = kernel.try_receive();
  EXPECT_EQ(reply.value_or(JobReply{}).number, 5U);
}

TEST_F(HostApi, PollingAHungKernelReportsTheHang) {
  const auto kernel =
      device.start(Handler<Job, JobReply>("kernels/traffic.hpp", "traffic::spin_forever"));
  const auto poll = [&](unsigned times) {
    while (times-- > 0) ASSERT_FALSE(kernel.try_receive());
  };
  poll(600'000);  // polling an idle kernel is not a finding
  kernel.send({});
  EXPECT_TRUE(
      has_site_at(capture_finding([&] { poll(600'000); }), FindingKind::hang, "atomic_load"));
}

TEST_F(HostApi, PollingForAReplyFromAnIdleKernelIsAHang) {
  const Worker kernel = start_kernel(device);
  kernel.send({1, 0});
  const Finding finding = capture_finding([&] {
    while (!kernel.try_receive()) continue;
  });
  EXPECT_TRUE(has_site_at(finding, FindingKind::hang, "void handle_in_block("));
  EXPECT_EQ(finding.subject, "of the host, which polls 'block'");
}

TEST_F(HostApi, PollingForAStateThatAnIdleKernelNeverReachesIsAHang) {
  const Worker kernel = start_kernel(device);
  const Finding finding = capture_finding([&] {
    while (kernel.lifecycle() != KernelState::Terminated) continue;
  });
  EXPECT_TRUE(has_site_at(finding, FindingKind::hang, "void handle_in_block("));
  EXPECT_THAT(to_text(finding), HasSubstr("This kernel is Active."));
}

TEST(Metrics, MessagesThatOverlapEachHaveTheWholeBuffer) {
  const auto config = RingKernelConfig().with_block_size(8).with_metrics_capacity(3);
  const Source source(
      {.file = beside("kernels/traffic.hpp"),
       .handlers = {
           {{"traffic::record_counters"}, config.with_dispatch(Dispatch::thread)},
           {{"traffic::record_counters"},
            RingKernelConfig("blocks").with_block_size(2).with_grid_size(4).with_metrics_capacity(
                3)}}});
  for (const AnyHandler& handler : source.handlers()) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      Device device = simulator(seed);
      const auto kernel = device.start(Handler<Job, JobReply>(handler));
      kernel.send_batch(std::vector<Job>(20, {.replies = 4}));
      for (const JobReply& done : kernel.receive_batch(20)) EXPECT_EQ(done.part, 3U);
      EXPECT_EQ(kernel.metrics().by_name.at("entries").sum, 60U);
      EXPECT_EQ(kernel.metrics().dropped, 20U);
    }
  }
}

TEST_F(HostApi, MissingReplyIsAnExpectationFinding) {
  const Worker kernel = start_kernel(device);
  kernel.send({1, 0});
  const Finding finding = capture_finding([&] { kernel.receive(); });
  EXPECT_TRUE(has_site_at(finding, FindingKind::expectation, "void handle_in_block("));
  EXPECT_EQ(finding.seed, 3U);
}

TEST_F(HostApi, OverfillingAnInactiveKernelIsAHang) {
  const Worker kernel = start_kernel(device, {.queue_capacity = 1, .active = false});
  const Finding finding = capture_finding([&] { kernel.send_batch(std::vector<Job>(2)); });
  EXPECT_TRUE(has_site_at(finding, FindingKind::hang, "void handle_in_block("));
  EXPECT_THAT(to_text(finding), HasSubstr("Launched"));
}

TEST_F(HostApi, LifecycleHasFiveStatesAndRejectsInvalidTransitions) {
  const Worker kernel = start_kernel(device, {.active = false});
  EXPECT_EQ(kernel.lifecycle(), KernelState::Launched);
  EXPECT_THROW(kernel.deactivate(), Error);
  kernel.activate();
  EXPECT_TRUE(kernel.control_block().active());
  EXPECT_THAT(capture_error([&] { kernel.activate(); }).what(), HasSubstr("'block' is Active"));
  kernel.deactivate();
  EXPECT_EQ(kernel.lifecycle(), KernelState::Deactivated);
  kernel.send({1, 1});
  EXPECT_EQ(kernel.state().handled[1], 0U);

  kernel.request_termination();
  EXPECT_THROW(kernel.send({}), Error);
  EXPECT_EQ(kernel.receive().number, 1U);
  device.wait_until_quiet();
  EXPECT_EQ(kernel.lifecycle(), KernelState::Terminated);
  EXPECT_TRUE(kernel.control_block().termination_requested() &&
              kernel.control_block().terminated());
  EXPECT_THROW(kernel.activate(), Error);
  EXPECT_THROW(kernel.terminate(), Error);
}

TEST_F(HostApi, StateStartsAsGiven) {
  const Handler<Job, JobReply, JobCounts> handler(get_source().handler("block"));
  const Worker kernel = device.start_with(handler, {{5, 6}});
  kernel.send({1, 0});
  EXPECT_EQ(kernel.state().handled[1], 7U);
}

TEST_F(HostApi, LargeOverAlignedMessagesArriveIntact) {
  const auto kernel =
      device.start(Handler<Page, Page>(get_source().handler("pages")), {.queue_capacity = 2});
  std::vector<Page> pages(5);
  for (unsigned i = 0; i < 5 * 80; ++i) pages[i / 80].words[i % 80] = i;
  kernel.send_batch(pages);
  for (const Page& page : pages)
    EXPECT_THAT(kernel.receive().words, testing::ElementsAreArray(page.words));
}

TEST_F(HostApi, RejectsMismatchedTypeSizesAndOutOfBoundsRanges) {
  const AnyHandler& any = get_source().handler("block");
  EXPECT_THAT(capture_error([&] { Handler<Line, JobReply>{any}; }).what(), HasSubstr("request of"));
  EXPECT_THAT(capture_error([&] { Handler<Job, Line>{any}; }).what(), HasSubstr("response of"));
  EXPECT_THAT(capture_error([&] { Handler<Job, JobReply, int>{any}; }).what(),
              HasSubstr("state of"));
  EXPECT_THROW(start_kernel(device, {.queue_capacity = 3}), Error);
  EXPECT_THROW(device.allocate<int>(4).read(3, 2), Error);
}

TEST(Handler, PathIsRelativeToTheCallingFile) {
  static const ring::Handler<Line, Line> handler("kernels/traffic.hpp", "traffic::echo_line",
                                                 ring::RingKernelConfig("echo").with_block_size(1));

  ring::Device device = ring::simulator(7);  // or ring::gpu()
  const auto kernel = device.start(handler);
  kernel.send({{42}});
  EXPECT_EQ(kernel.receive().words[0], 42U);
}

TEST(Device, DrainsItsKernelsWhenItGoesOutOfScope) {
  std::optional<Worker> kernel;
  {
    Device device = simulator();
    kernel = start_kernel(device, {.active = false});
    kernel->send({4, 3});
  }
  EXPECT_EQ(kernel->receive_all().size(), 3U);
}

/// Sends, receives, deactivates and terminates in a random order that `seed` determines.
void run_random_lifecycle(std::uint64_t seed) {
  Device device = simulator(seed);
  const unsigned capacity = std::array{1U, 2U, 1024U}[seed / kDispatchModeCount % 3];
  const std::uint64_t origin = UINT64_MAX - device.choose(6);
  const Worker kernel = start_kernel(device, {.queue_capacity = capacity, .first_counter = origin},
                                     seed % kDispatchModeCount);

  std::vector<Job> accepted;
  std::vector<Reply<JobReply>> replies;
  std::size_t expected_reply_count = 0, accepted_before_deactivation = SIZE_MAX;
  for (unsigned steps = device.choose(30); steps > 0; --steps) {
    const bool active = kernel.lifecycle() == KernelState::Active;
    const unsigned step = device.choose(8);
    if (step == 0) {
      accepted_before_deactivation = active ? accepted.size() : SIZE_MAX;
      active ? kernel.deactivate() : kernel.activate();
    } else if (step == 1) {
      device.wait_until_quiet();
      ASSERT_LE(kernel.control_block().messages_processed, accepted_before_deactivation);
    } else if (step < 4) {
      if (active ? replies.size() < expected_reply_count : kernel.replies_ready() > 0)
        replies.push_back(kernel.receive_reply());
    } else {
      std::vector<Job> jobs(step == 4 ? 2 : 1);
      for (unsigned i = 0; i < jobs.size(); ++i)
        jobs[i] = {unsigned(accepted.size()) + i, device.choose(4)};
      if (active) kernel.send_batch(jobs);
      if (!active) jobs.resize(kernel.try_send_batch(jobs));
      for (const Job& job : jobs) expected_reply_count += accepted.emplace_back(job).replies;
    }
  }
  kernel.terminate();
  while (kernel.replies_ready() > 0) replies.push_back(kernel.receive_reply());

  ASSERT_EQ(replies.size(), expected_reply_count);
  const JobCounts counts = kernel.state();
  auto reply = replies.begin();
  for (const Job& job : accepted) {
    ASSERT_EQ(counts.handled[job.number], 1U);
    for (unsigned part = 0; part < job.replies; ++part, ++reply) {
      ASSERT_EQ(std::tuple(reply->request, reply->value.number, reply->value.part),
                std::tuple(job.number, job.number, part));
    }
  }
  const ControlBlock control = kernel.control_block();
  EXPECT_EQ(control.messages_processed, accepted.size());
  EXPECT_EQ(control.messages_in_flight, 0U);
  EXPECT_EQ(control.input_tail, origin + accepted.size());
  EXPECT_EQ(control.output_head, origin + expected_reply_count);
  EXPECT_TRUE(control.input_queue_empty() && control.output_queue_empty());
}

TEST(Lifecycle, EveryAcceptedMessageIsHandledOnceAndEveryReplyArrivesInOrder) {
  for (std::uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    run_random_lifecycle(seed);
  }
}

/// The order in which a third host thread receives the replies to two senders.
std::vector<unsigned> get_interleaving(std::uint64_t seed) {
  Device device = simulator(seed);
  const Worker kernel = start_kernel(device, {.queue_capacity = 1});
  std::vector<unsigned> command;
  device.spawn([&] {
    for (const JobReply& done : kernel.receive_batch(6)) command.push_back(done.number);
  });
  for (const unsigned sender : {1, 2}) {
    device.spawn([&, sender] {
      for (int i = 0; i < 3; ++i) kernel.send({sender, 1});
    });
  }
  device.finish();
  return command;
}

TEST(HostThreads, InterleavingIsDeterminedByTheSeed) {
  std::set<std::vector<unsigned>> orders;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const std::vector<unsigned> command = get_interleaving(seed);
    ASSERT_THAT(command, testing::UnorderedElementsAre(1, 1, 1, 2, 2, 2));
    ASSERT_EQ(command, get_interleaving(seed));
    orders.insert(command);
  }
  EXPECT_GT(orders.size(), 4U);
}

TEST_F(HostApi, HostThreadExceptionPropagatesToTheBlockedThread) {
  const Worker kernel = start_kernel(device);
  EXPECT_THROW(device.join(device.spawn([] { throw std::domain_error("joined"); })),
               std::domain_error);
  device.spawn([] { throw std::range_error("it would have sent"); });
  EXPECT_THROW(kernel.receive(), std::range_error);
}

Source build_flag_source() {
  return Source({.file = beside("kernels/flag.cu"), .kernels = {{"wait_for_flag"}}});
}

TEST(HostThreads, ALaunchDoesNotBlockOtherThreads) {
  const Source source = build_flag_source();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Device device = simulator(seed);
    const auto flag = device.upload(std::vector<unsigned>{0});
    const auto launch = [&] { device.launch(source.kernel("wait_for_flag"), {1, 1}, flag); };
    device.spawn(launch);
    device.spawn(launch);
    for (int i = 0; i < 3; ++i) EXPECT_THAT(flag.read(), testing::ElementsAre(0));
    flag.write(std::vector<unsigned>{1});
    EXPECT_NO_THROW(device.finish()) << "seed " << seed;
  }
}

TEST(HostThreads, ALaunchThatNoThreadReleasesIsAHang) {
  const Source source = build_flag_source();
  Device device = simulator();
  const auto flag = device.upload(std::vector<unsigned>{0});
  device.spawn([&] { device.launch(source.kernel("wait_for_flag"), {1, 1}, flag); });
  EXPECT_THAT([&] { device.finish(); },
              testing::ThrowsMessage<Failure>(HasSubstr("the end of wait_for_flag")));
}

TEST(HostThreads, UnjoinedThreadsAreUnwoundAndReported) {
  const auto held = std::make_shared<int>();
  const Error error = capture_error([&] {
    Device device = simulator();
    device.spawn([kernel = start_kernel(device), held] {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): unwinding must destroy it
      for (const auto copy = held;;) kernel.try_receive();
    });
    device.wait_until_quiet();
  });
  EXPECT_THAT(error.what(), HasSubstr("before its host threads were joined"));
  EXPECT_EQ(held.use_count(), 1);
}

long get_peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void expect_bounded_memory(std::uint64_t messages) {
  Device device = simulator();
  const auto kernel = device.start(Handler<Line, Line>(get_source().handler("lines")));
  std::vector<Line> lines(1000);
  long baseline_kilobytes = 0;
  for (std::uint64_t sent = 0; sent < messages; sent += lines.size()) {
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i].words[7] = sent + i;
    kernel.send_batch(lines);
    const std::vector<Line> echoes = kernel.receive_batch(lines.size());
    ASSERT_EQ(std::memcmp(echoes.data(), lines.data(), lines.size() * sizeof(Line)), 0);
    if (sent == messages / 10) baseline_kilobytes = get_peak_kilobytes();
  }
  EXPECT_LT(get_peak_kilobytes() - baseline_kilobytes, 16 << 10);
}

TEST(Stream, MemoryIsBoundedOver330000Messages) { expect_bounded_memory(330'000); }

// Run it with --gtest_also_run_disabled_tests.
TEST(Stream, DISABLED_MemoryIsBoundedOverTenMillionMessages) { expect_bounded_memory(10'000'000); }

}  // namespace
}  // namespace ring::test
