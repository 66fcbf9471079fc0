// Scenarios and the host API on a GPU.
#include <cstring>

#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "tests/cuda/faults.hpp"
#include "tests/cuda/needs.hpp"
#include "tests/cuda/program.hpp"
#include "tools/gpu_bench/echo.hpp"

namespace ring::test {
namespace {

using ::testing::HasSubstr;

class GpuScenario : public NeedsGpu, public ::testing::WithParamInterface<std::string> {};

TEST_P(GpuScenario, MeetsItsExpectationsAndAgreesWithTheSimulator) {
  const Outcome ran = ringsim({GetParam(), "--backend", "cuda"});
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  const Outcome compared = ringsim({"diff", GetParam(), "--schedules", "8"});
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

INSTANTIATE_TEST_SUITE_P(Applications, GpuScenario, ::testing::ValuesIn(list_files({"scenarios"})),
                         get_stem);
INSTANTIATE_TEST_SUITE_P(
    Cases, GpuScenario,
    ::testing::ValuesIn(list_files({"tests/cases/conformance", "tests/cases/bugs"})), get_stem);

class GpuProgram : public NeedsGpu {
 protected:
  std::string write_scenario(const std::string& fault) const {
    return directory_.write(
        "a.yaml", "source: " + std::filesystem::absolute("tests/cuda/faults.hpp").string() +
                      "\nkernels: [{id: injector, handler: inject_fault}]\nsteps: [send: {to: "
                      "injector, message: " +
                      fault + "}]\n");
  }

  std::string run_with_fault(const std::string& fault, int status = 1) const {
    const Outcome ran =
        ringsim({write_scenario(fault), "--backend", "cuda"}, {{"RINGSIM_GPU_TIMEOUT", "1"}});
    EXPECT_EQ(ran.status, status) << ran.out << ran.err;
    return ran.out;
  }

  TemporaryDirectory directory_;
};

TEST_F(GpuProgram, ReportsAnAssertAFaultAndAHangAndThenRunsAgain) {
  EXPECT_THAT(run_with_fault("assertion"), HasSubstr("faults.hpp:10: assertion"));
  EXPECT_THAT(run_with_fault("out_of_bounds"), HasSubstr("out-of-bounds on the GPU, in injector"));
  EXPECT_THAT(run_with_fault("spin"), HasSubstr("hang on the GPU"));
  EXPECT_THAT(run_with_fault("none", 0), ::testing::StartsWith("handled\n"));
}

TEST_F(GpuProgram, FindsAHandlerThatDiffersOnTheGpuLiveAndFromItsRecording) {
  const std::string scenario = write_scenario("other_result"),
                    recording = directory_ / "a.recording";
  EXPECT_THAT(ringsim({"diff", scenario}).out,
              HasSubstr("mismatch in injector's reply to message 1"));
  EXPECT_EQ(ringsim({"record", scenario, "-o", recording}).status, 0);
  const Outcome compared =
      ringsim({"diff", scenario, "--against", recording}, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_EQ(compared.status, 1);
  EXPECT_THAT(compared.out, HasSubstr("The simulator gives 1, and the GPU 2."));
}

TEST_F(GpuProgram, AgreesWithTheSimulatorOnGeneratedMessages) {
  for (const char* scenario : {"scenarios/add_up.yaml", "scenarios/order_book.yaml"}) {
    const Outcome compared = ringsim({"diff", scenario, "--random", "2000", "--schedules", "2"});
    EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
  }
}

TEST_F(GpuDevice, ThrowsAFailedAssert) {
  const auto fail = [] {
    Device device = gpu();
    const auto kernel = device.start(Handler<Fault, int>("faults.hpp", "inject_fault"));
    kernel.send(Fault::assertion);
    kernel.receive();
  };
  expect_failure(fail, "faults.hpp:10: assertion");
}

TEST_F(GpuDevice, RunsHandlersFromTwoSourcesSideBySideAndAgainOnANewDevice) {
  const Handler<Fault, int> first("faults.hpp", "inject_fault", RingKernelConfig("first"));
  const Handler<Small, Small> second("../../tools/gpu_bench/echo.hpp", "echo_small");
  for (unsigned round = 0; round < 3; ++round) {
    Device device = gpu();
    const auto injector = device.start(first);
    const auto echo = device.start(second);
    injector.send(Fault::other_result);
    echo.send({round, 7});
    EXPECT_EQ(injector.receive(), 2);
    EXPECT_EQ(echo.receive().number, round);
  }
}

TEST_F(GpuDevice, AMissingReplyLeavesTheGpuUsable) {
  const Handler<Small, Small> handler("../../tools/gpu_bench/echo.hpp", "echo_small");
  for (unsigned round = 0; round < 2; ++round) {
    Device device = gpu();
    const auto echo = device.start(handler);
    echo.send({round, 7});
    EXPECT_EQ(echo.receive().number, round);
    EXPECT_THROW(echo.receive(), Failure);
  }
}

/// Every kernel must reply while all the others are resident. A hang disables the GPU for its
/// process, so each case runs the program.
class GpuResidency : public GpuProgram {
 protected:
  void expect_all_to_reply(const std::vector<std::string>& settings) const {
    std::string kernels, steps;
    for (std::size_t i = 0; i < settings.size(); ++i) {
      const std::string id = "echo" + std::to_string(i);
      kernels += "  - {id: " + id + ", handler: echo_small, " + settings[i] + "}\n";
      steps += "  - send: {to: " + id + ", message: {number: 7}}\n";
      steps += "  - check: {kernel: " + id + ", control: {messages_processed: 1}}\n";
    }
    const std::string source = std::filesystem::absolute("tools/gpu_bench/echo.hpp");
    const std::string scenario = directory_.write(
        "a.yaml", "source: " + source + "\nkernels:\n" + kernels + "steps:\n" + steps);
    const Outcome ran = ringsim({scenario, "--backend", "cuda"}, {{"RINGSIM_GPU_TIMEOUT", "2"}});
    EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  }
};

TEST_F(GpuResidency, MoreKernelsThanHardwareQueuesAllReply) {
  expect_all_to_reply(std::vector<std::string>(40, "block_size: 32"));
}

TEST_F(GpuResidency, TheMaximumKernelCountAllReply) {
  expect_all_to_reply(std::vector<std::string>(127, "block_size: 32"));
}

TEST_F(GpuResidency, CooperativeGridsReplyBesideEachOtherAndOrdinaryKernels) {
  const std::string cooperative = "cooperative_groups: true, grid_size: 2", plain = "grid_size: 1";
  expect_all_to_reply({plain, cooperative, cooperative, plain});
}

class GpuTraffic : public NeedsGpu {
 protected:
  /// Bursts of many sizes, so that the ring is seen empty, full and wrapping.
  template <class Message>
  static void expect_echoes(const char* function, const RingKernelConfig& config, unsigned count,
                            unsigned max_burst_size) {
    const auto message = [](unsigned number) {
      Message result;
      std::memcpy(&result, make_line(number).words, sizeof result);
      return result;
    };
    Device device = gpu();
    const auto kernel =
        device.start(Handler<Message, Message>("../../tools/gpu_bench/echo.hpp", function, config));
    unsigned received = 0, mismatch_count = 0;
    kernel.on_reply([&](RequestId request, std::span<const std::byte> reply) {
      const Message expected = message(received);
      if (request != received++ || std::memcmp(reply.data(), &expected, sizeof expected) != 0)
        ++mismatch_count;
    });
    std::vector<Message> burst;
    for (unsigned sent = 0, round = 0; sent < count; burst.clear()) {
      const unsigned size = std::min(1 + ++round * 7919 % max_burst_size, count - sent);
      while (burst.size() < size) burst.push_back(message(sent++));
      kernel.send_batch(burst);
      if (round % 4 == 0) device.wait_until_quiet();
    }
    device.finish();
    EXPECT_EQ(received, count);
    EXPECT_EQ(mismatch_count, 0U);
    EXPECT_EQ(kernel.control_block().messages_processed, count);
  }
};

TEST_F(GpuTraffic, TenMillionMessagesArriveWithNoneLostOrTorn) {
  const auto config = RingKernelConfig("echo").with_dispatch(Dispatch::thread).with_grid_size(4);
  expect_echoes<Line>("echo_per_thread", config, 10'000'000, 3000);
}

TEST_F(GpuTraffic, SmallMessagesArriveSinglyAndInBursts) {
  expect_echoes<Small>("echo_small", RingKernelConfig("echo").with_queue_capacity(2), 100'000, 3);
}

TEST(WithNoGpu, EveryGpuCommandReportsItAndExits77) {
  const TemporaryDirectory directory;
  const std::string scenario = "scenarios/add_up.yaml";
  const std::vector<std::string> commands[] = {
      {scenario, "--backend", "cuda"},
      {"diff", scenario},
      {"diff", scenario, "--random", "5"},
      {"record", scenario, "-o", directory / "a.recording"}};
  for (const auto& command : commands) {
    const Outcome ran = ringsim(command, {{"CUDA_VISIBLE_DEVICES", ""}});
    EXPECT_EQ(ran.status, 77) << ran.out << ran.err;
    EXPECT_THAT(ran.err, HasSubstr("no GPU"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

}  // namespace
}  // namespace ring::test
