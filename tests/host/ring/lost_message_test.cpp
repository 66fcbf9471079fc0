// A failed k2k_send whose result is never examined is a finding.
#include "tests/host/ring/kernels/lost_message.hpp"

#include "tests/host/ring/findings.hpp"

namespace ring::test {
namespace {

using lost_message::Use;
using testing::HasSubstr;

/// Returns the number of failures that the handler counted.
int run_handler(Use use, const char* id = "block") {
  const auto make_config = [](const char* name) {
    return RingKernelConfig(name).with_block_size(2).with_k2k().with_queue_capacity(2);
  };
  static const Source source(
      {.file = beside("kernels/lost_message.hpp"),
       .handlers = {
           {{"lost_message::handle"}, make_config("block")},
           {{"lost_message::handle"}, make_config("thread").with_dispatch(Dispatch::thread)},
           {{"lost_message::handle"}, make_config("disabled").with_k2k(false)}}});
  Device device = simulator();
  const auto kernel = device.start(Handler<Use, int>(source.handler(id)));
  kernel.send(use);
  const int failure_count = kernel.receive();
  device.finish();
  return failure_count;
}

void expect_lost(Use use, const char* code, const char* status, const char* id = "block") {
  const Finding finding = capture_finding([&] { run_handler(use, id); });
  EXPECT_TRUE(has_site_at(finding, FindingKind::expectation, code));
  EXPECT_THAT(to_text(finding), HasSubstr(status));
}

TEST(LostMessage, IsReportedAtItsSendWithItsStatus) {
  expect_lost(Use::discard, "(kAbsent, 1)", "UnknownTarget");
  expect_lost(Use::store_only, "(kAbsent, 2)", "UnknownTarget");
  expect_lost(Use::discard_from_helper, "(kAbsent, 3)", "UnknownTarget");
  expect_lost(Use::discard_waiting_send, "(kAbsent, 4)", "UnknownTarget");
  expect_lost(Use::fill_own_inbox, "(ctx.kernel_id(), 5)", "InboxFull");
  expect_lost(Use::examine_last_only, "(kAbsent, 6)", "UnknownTarget");
  expect_lost(Use::discard, "(kAbsent, 1)", "UnknownTarget", "thread");
  expect_lost(Use::discard, "(kAbsent, 1)", "Disabled", "disabled");
}

TEST(LostMessage, IsNoFindingIfTheResultIsExamined) {
  EXPECT_EQ(run_handler(Use::examine), 1);
  EXPECT_EQ(run_handler(Use::examine_copy), 1);
  EXPECT_EQ(run_handler(Use::examine_later), 8);
  EXPECT_EQ(run_handler(Use::examine_in_other_thread), 1);
}

}  // namespace
}  // namespace ring::test
