// Fault injection: common bugs of persistent ring kernels, each applied to a copy of the ring loop.
#include <ostream>
#include <vector>

#include "host/device/backend.hpp"
#include "tests/host/ring/findings.hpp"
#include "tests/host/ring/kernels/k2k.hpp"
#include "tests/host/ring/kernels/traffic.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

struct Edit {
  std::string from, to;
};

struct Fault {
  const char* name;
  std::string header;  // in include/ringsim/ring
  std::vector<Edit> edits;
  FindingKind kind;
  std::string subject;  // a substring of the expected subject
  bool uses_k2k = false;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

const std::string kDequeue = "const bool has_batch = is_leader_ && get_dispatcher().dequeue();";
const std::string kPublish = "    publish(1);\n";
const std::string kWriteReply =
    "    copy_to<wire::kSlotAlignment<Response>>(get_slot_address(slot), response);\n";
const std::string kFreeCells =
    "    at_device_scope(inbox.state->admission_counter)\n"
    "        .fetch_sub(count * Admission::kRequest, kRelease);\n";
const std::string kBeforeCopy = "    HlcTimestamp latest;\n";
const std::string kStart = "    state_.started_count += count;\n";
const std::string kControlFlagsRead = "    return PollResult::retry;\n";

const Fault kFaults[] = {
    {"EveryThreadAdvancesTheTail",
     "loop.hpp",
     {{"if (is_leader_) get_dispatcher().retire();", "get_dispatcher().retire();"}},
     FindingKind::data_race,
     "dispatch_state"},
    {"ThreadsDecideSeparatelyToSleep",
     "loop.hpp",
     {{kDequeue,
       "if (detail::at_system_scope(arguments_.control->input_head).load() ==\n"
       "    detail::at_system_scope(arguments_.control->input_tail).load()) {\n"
       "  __nanosleep(1000);\n"
       "  __syncthreads();\n"
       "}\n" +
           kDequeue}},
     FindingKind::barrier_divergence,
     ""},
    {"TheOutputHeadMovesBeforeTheReplyIsWritten",
     "replies.hpp",
     {{kPublish, ""}, {kWriteReply, kPublish + kWriteReply}},
     FindingKind::data_race,
     "echo.replies"},
    {"OutputRingFullCheckIsMissing",
     "replies.hpp",
     {{"while (head + count - tail > arguments->capacity)", "while (false)"}},
     FindingKind::data_race,
     "echo.replies"},
    {"TheHeadIsNotAcquired",
     "dispatcher.hpp",
     {{"(get_control().input_head).load(kAcquire)", "(get_control().input_head).load(kRelaxed)"}},
     FindingKind::data_race,
     "echo.requests"},
    {"TheTailIsNotReleased",
     "dispatcher.hpp",
     {{"cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_system);", ""}},
     FindingKind::data_race,
     "echo.requests"},
    {"TheTailMovesWhileThreadsStillReadTheSlot",
     "dispatcher.hpp",
     {{kStart,
       kStart +
           "at_system_scope(get_control().input_tail).store(state_.dequeue_count, kRelease);\n"}},
     FindingKind::data_race,
     "echo.requests"},
    {"ACounterThatTheHostPollsHasDeviceScope",
     "replies.hpp",
     {{"at_system_scope(arguments->control->output_head)",
       "at_device_scope(arguments->control->output_head)"}},
     FindingKind::data_race,
     "echo.control.output_head"},
    {"AnInboxSlotIsFreedBeforeItIsCopiedOut",
     "dispatcher.hpp",
     {{kFreeCells, ""}, {kBeforeCopy, kFreeCells + kBeforeCopy}},
     FindingKind::data_race,
     "sink.inbox",
     true},
    {"HasTerminatedIsSetBeforeTheWorkIsDone",
     "dispatcher.hpp",
     {{kControlFlagsRead, "if (state_.is_terminating) signal_exit();\n" + kControlFlagsRead}},
     FindingKind::expectation,
     "set has_terminated before"},
    {"AnInboxMessageDoesNotWakeAnIdleKernel",
     "dispatcher.hpp",
     {{"if (has_k2k_request && (state_.prefers_k2k || !has_host_request))",
       "if (has_k2k_request && has_host_request)"}},
     FindingKind::expectation,
     "a reply from 'sink'",
     true},
};

Source build_source(bool uses_k2k, const std::filesystem::path& overlay = {}) {
  const auto config = RingKernelConfig("echo").with_block_size(2).with_queue_capacity(2);
  return Source({.file = beside(uses_k2k ? "kernels/k2k.hpp" : "kernels/traffic.hpp"),
                 .handlers = {{{uses_k2k ? "k2k::handle_in_block" : "traffic::echo_page_twice"},
                               config.with_k2k(uses_k2k)}},
                 .options = {.overlay = overlay}});
}

void echo_pages(Device& device, const Source& source) {
  const auto kernel = device.start(Handler<traffic::Page, traffic::Page>(source.handler("echo")));
  kernel.send_batch(std::vector<traffic::Page>(5));
  kernel.deactivate();
  kernel.try_send({});
  kernel.terminate();
  kernel.receive_batch(10);
}

void exchange_k2k_messages(Device& device, const Source& source) {
  const Handler<k2k::Command, k2k::Report> handler(source.handler("echo"));
  const auto sink = device.start(handler, {.id = "sink"});
  device.start(handler).send({k2k::Command::send_blocking, 2, kernel_id("sink"), {}});
  sink.receive();
  device.start(handler, {.id = "producer"})
      .send({k2k::Command::send_blocking, 6, kernel_id("sink"), {}});
  sink.receive_batch(7);
}

/// Whether one of 200 schedules gives a finding of `kind` whose subject contains `subject`.
template <class Run>
testing::AssertionResult is_detected(FindingKind kind, std::string_view subject, Run run) {
  std::string others = "every schedule passed";
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    try {
      run(seed);
    } catch (const Failure& failure) {
      const Finding& finding = failure.findings().front();
      if (finding.kind == kind && finding.subject.find(subject) != std::string::npos) {
        return testing::AssertionSuccess();
      }
      others = failure.what();
    }
  }
  return testing::AssertionFailure() << others;
}

void run_workload(bool uses_k2k, const Source& source, std::uint64_t seed) {
  Device device = simulator(seed);
  uses_k2k ? exchange_k2k_messages(device, source) : echo_pages(device, source);
}

TEST(RingLoop, PassesTheFaultInjectionWorkloads) {
  for (const bool uses_k2k : {false, true}) {
    const Source source = build_source(uses_k2k);
    for (std::uint64_t seed = 0; seed < 200; ++seed)
      ASSERT_NO_THROW(run_workload(uses_k2k, source, seed));
  }
}

class InjectedFault : public testing::TestWithParam<Fault> {};

TEST_P(InjectedFault, IsDetected) {
  const Fault& fault = GetParam();
  std::string text = read_file("include/ringsim/ring/" + fault.header).value();
  for (const auto& [from, to] : fault.edits) {
    const std::size_t at = text.find(from);
    ASSERT_TRUE(at != text.npos && at == text.rfind(from))
        << "expected exactly one occurrence of: " << from;
    text.replace(at, from.size(), to);
  }
  const TemporaryDirectory overlay;
  overlay.write("ringsim/ring/" + fault.header, text);
  const Source source = build_source(fault.uses_k2k, overlay.path());
  EXPECT_TRUE(is_detected(fault.kind, fault.subject,
                          [&](std::uint64_t seed) { run_workload(fault.uses_k2k, source, seed); }));
}

INSTANTIATE_TEST_SUITE_P(InTheLoop, InjectedFault, testing::ValuesIn(kFaults),
                         testing::PrintToStringParamName());

/// A host-side fault: it sets a flag by reading the whole control block and writing it back.
class WritesBackTheControlBlock : public Backend {
 public:
  explicit WritesBackTheControlBlock(std::uint64_t seed)
      : backend_(make_simulator_backend({.seed = seed})) {}

  void store(Address address, unsigned bytes, std::uint64_t value, Order order) override {
    if (bytes != sizeof(ControlBlock::is_active))
      return backend_->store(address, bytes, value, order);
    const std::size_t offset = address % alignof(ControlBlock);
    std::byte block[sizeof(ControlBlock)];
    read(address - offset, block);
    std::memcpy(block + offset, &value, bytes);
    write(address - offset, block);
  }

  Address allocate(const Allocation& allocation) override { return backend_->allocate(allocation); }
  void free(Address address) override { backend_->free(address); }
  void write(Address to, std::span<const std::byte> bytes) override { backend_->write(to, bytes); }
  void read(Address from, std::span<std::byte> bytes) override { backend_->read(from, bytes); }
  std::uint64_t load(Address from, unsigned bytes, Order order) override {
    return backend_->load(from, bytes, order);
  }
  void await(std::span<const Watch> watches, std::string_view what) override {
    backend_->await(watches, what);
  }
  void load_program(const std::shared_ptr<const Program>& program) override {
    backend_->load_program(program);
  }
  LaunchId launch(const Launch& launch) override { return backend_->launch(launch); }
  void join(LaunchId launch) override { backend_->join(launch); }
  bool is_running(LaunchId launch) override { return backend_->is_running(launch); }
  std::uint64_t nanoseconds() override { return backend_->nanoseconds(); }
  unsigned choose(unsigned count) override { return backend_->choose(count); }
  RunRecord record() override { return backend_->record(); }

 private:
  std::unique_ptr<Backend> backend_;
};

TEST(InjectedHostFault, WritingBackTheWholeControlBlockIsDetected) {
  const Source source = build_source(false);
  EXPECT_TRUE(is_detected(FindingKind::data_race, "echo.control", [&](std::uint64_t seed) {
    Device device(std::make_unique<WritesBackTheControlBlock>(seed));
    echo_pages(device, source);
  }));
}

}  // namespace
}  // namespace ring::test
