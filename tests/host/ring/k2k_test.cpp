#include <map>
#include <set>
#include <vector>

#include "tests/host/ring/findings.hpp"
#include "tests/host/ring/kernels/k2k.hpp"

namespace ring::test {
namespace {

using k2k::Command;
using k2k::Report;
using K2kKernel = Kernel<Command, Report>;
using testing::HasSubstr;

const Source& get_source() {
  const auto config = [](const char* id) {
    return RingKernelConfig(id).with_block_size(3).with_k2k();
  };
  static const Source kSource({
      .file = beside("kernels/k2k.hpp"),
      .handlers = {{{"k2k::handle_in_block"}, config("block")},
                   {{"k2k::handle_in_block"}, config("blocks").with_grid_size(3)},
                   {{"k2k::handle_in_grid"},
                    config("grid").with_grid_size(2).with_cooperative_groups()},
                   {{"k2k::handle_in_thread"},
                    config("threads").with_grid_size(2).with_dispatch(Dispatch::thread)},
                   {{"k2k::handle_in_block"}, config("disabled").with_k2k(false)}},
  });
  return kSource;
}

K2kKernel start_kernel(Device& device, const char* id, unsigned capacity = 4,
                       const char* dispatch_mode = "block") {
  return device.start(Handler<Command, Report>(get_source().handler(dispatch_mode)),
                      {.id = id, .queue_capacity = capacity});
}

Report send_command(const K2kKernel& kernel, Command::Kind kind, unsigned count = 1,
                    const char* target = "b") {
  kernel.send({kind, count, kernel_id(target), {}});
  return kernel.receive();
}

class K2k : public DeviceFixture {
 protected:
  K2kKernel a = start_kernel(device, "a"), b = start_kernel(device, "b");
};

TEST_F(K2k, ARequestWakesAnIdleKernel) {
  EXPECT_EQ(send_command(a, Command::send_commands).status, Status::Ok);
  const Reply<Report> reply = b.receive_reply();
  EXPECT_EQ(reply.request, kFromKernel);
  EXPECT_EQ(reply.value.header.source, kernel_id("a"));
  EXPECT_EQ(reply.value.header.destination, kernel_id("b"));
  EXPECT_EQ(reply.value.header.size, sizeof(Command));
}

TEST_F(K2k, AKernelWithOneSlotCanKeepSendingToItself) {
  const K2kKernel single_slot = start_kernel(device, "single_slot", 1);
  EXPECT_EQ(send_command(single_slot, Command::ping_pong, 5, "single_slot").header.id, 4U);
}

TEST_F(K2k, EachFailureIsReturnedToTheSender) {
  const K2kKernel disabled = start_kernel(device, "disabled", 4, "disabled");
  EXPECT_EQ(send_command(a, Command::send_commands, 1, "nobody").status, Status::UnknownTarget);
  EXPECT_EQ(send_command(a, Command::send_commands, 1, "disabled").status, Status::UnknownTarget);
  EXPECT_EQ(send_command(disabled, Command::send_commands).status, Status::Disabled);
  EXPECT_EQ(send_command(a, Command::send_oversized).status, Status::PayloadTooLarge);

  b.deactivate();
  const Report full = send_command(a, Command::send_commands, 9);
  EXPECT_EQ(full.status, Status::InboxFull);
  EXPECT_EQ(full.number, 4U);
  EXPECT_FALSE(b.wait_for_replies());

  b.terminate();
  EXPECT_EQ(b.receive_all().size(), 4U);
  EXPECT_EQ(send_command(a, Command::send_commands).status, Status::TargetTerminated);
  device.wait_until_quiet();
  EXPECT_EQ(a.control_block().error_count, 4U) << "InboxFull does not count as an error";
}

TEST_F(K2k, OtherTypesAreQueuedInOrderWithoutBlockingRequests) {
  send_command(a, Command::send_envelope);
  for (int round = 0; round < 5; ++round) {
    send_command(a, Command::send_large, 2);
    send_command(a, Command::send_commands);
    EXPECT_EQ(b.receive_reply().request, kFromKernel);
    EXPECT_EQ(send_command(b, Command::receive_large).number, 0U);
    EXPECT_EQ(send_command(b, Command::receive_large).number, 1U);
    EXPECT_EQ(send_command(b, Command::receive_large).status, Status::NoMessage);
  }
  const Report received_envelope = send_command(b, Command::receive_envelope);
  EXPECT_EQ(received_envelope.header.size, sizeof(k2k::SmallMessage));
  EXPECT_EQ(received_envelope.header.request_id, 0U);
  EXPECT_LT(received_envelope.sent, received_envelope.received);
  EXPECT_EQ(send_command(b, Command::receive_envelope).status, Status::NoMessage);
}

TEST_F(K2k, AHandlerCanWaitForAMessage) {
  b.send({Command::wait_for_large, 0, 0, {}});
  send_command(a, Command::send_large);
  EXPECT_EQ(b.receive().status, Status::Ok);
}

TEST_F(K2k, WaitingForAnUnsentMessageIsAHang) {
  send_command(a, Command::send_small);
  const Finding finding = capture_finding([&] { send_command(b, Command::wait_for_large); });
  EXPECT_TRUE(
      has_site_at(finding, FindingKind::hang, "message = ctx.k2k_try_recv<LargeMessage>()"));
  EXPECT_THAT(to_text(finding), HasSubstr("b.core.inbox.others_posted"));
}

TEST_F(K2k, BlockingOnAFullInboxWithNoConsumerIsAHang) {
  a.send({Command::send_blocking, 99, kernel_id("a"), {}});
  const Finding finding = capture_finding([&] { device.finish(); });
  EXPECT_TRUE(has_site_at(finding, FindingKind::hang, "ctx.k2k_send_wait("));
  EXPECT_THAT(to_text(finding), HasSubstr("a.core.inbox.admission_counter"));
}

TEST_F(K2k, UnconsumedMessagesAreReportedAtFinish) {
  send_command(a, Command::send_small, 2);
  const Finding finding = capture_finding([&] { device.finish(); });
  EXPECT_TRUE(has_site_at(finding, FindingKind::expectation, "void handle_in_block("));
  EXPECT_THAT(to_text(finding), HasSubstr("inbox of 'b': 2 unconsumed messages"));
  EXPECT_THAT(to_text(finding), HasSubstr("Kernel 'a' sent 2"));
}

TEST_F(K2k, TheHostCanTakeUnconsumedMessages) {
  send_command(a, Command::send_small, 2);
  EXPECT_EQ(b.take_leftovers().size(), 2U);
}

const char* const kDispatchModes[] = {"block", "blocks", "grid", "threads"};

TEST(Network, PreservesSenderOrderWithUniqueCausalTimestamps) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Device device = simulator(seed);
    const K2kKernel sink = start_kernel(device, "sink", 1U << seed % 3, kDispatchModes[seed % 4]);
    for (const char* id : {"x", "y", "z"})
      start_kernel(device, id).send({Command::send_blocking, 5, kernel_id("sink"), {}});

    std::map<KernelId, unsigned> next;
    std::set<HlcTimestamp> stamps;
    for (const Report& report : sink.receive_all()) {
      ASSERT_EQ(report.number, next[report.header.source]++);
      ASSERT_LT(report.sent, report.header.timestamp);
      ASSERT_LT(report.header.timestamp, report.received);
      stamps.insert({report.sent, report.header.timestamp, report.received});
    }
    ASSERT_EQ(stamps.size(), 3U * 5 * 3);
  }
}

TEST(Network, DrainsAllKernelsBeforeAnyTerminates) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Device device = simulator(seed);
    const K2kKernel a = start_kernel(device, "a", 4, kDispatchModes[seed % 4]),
                    b = start_kernel(device, "b", 4, kDispatchModes[seed / 4 % 4]);
    if (device.choose(2) == 0) b.deactivate();
    a.send({Command::ping_pong, 7, kernel_id("b"), {}});
    b.send({Command::ping_pong, 4, kernel_id("a"), {}});
    device.finish();
    ASSERT_EQ(b.receive_all().size(), 2U);
    ASSERT_EQ(a.control_block().messages_processed + b.control_block().messages_processed, 13U);
  }
}

TEST(Network, ATerminatingKernelHandlesExactlyWhatItAdmitted) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Device device = simulator(seed);
    const K2kKernel a = start_kernel(device, "a"),
                    b = start_kernel(device, "b", 8, kDispatchModes[seed % 4]);
    a.send({Command::send_commands, 8, kernel_id("b"), {}});
    if (seed % 3 == 0) b.wait_for_replies();
    b.terminate();
    ASSERT_EQ(a.receive().number, b.receive_all().size());
  }
}

}  // namespace
}  // namespace ring::test
