// Compares the simulator with the results of a real GPU: live, or as `tools/dev gpu` records them.
#include <format>
#include <sstream>

#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "tests/cuda/needs.hpp"
#include "tests/cuda/program.hpp"

namespace ring::test {
namespace {

constexpr std::array kShapes = {"kMessagePassing", "kStoreBuffering", "kLoadBuffering",
                                "kReadCoherence"};
constexpr std::array kFences = {"kNone", "kBlock", "kDeviceAcqRel", "kDeviceSc"};

std::string get_litmus_name(std::size_t shape, std::size_t fence) {
  return std::format("run_pair<{}, {}>", kShapes.at(shape), kFences.at(fence));
}

/// Whether one of the default number of schedules has the weak outcome or a data race.
bool is_reached_or_reported(std::size_t shape, std::size_t fence) {
  static const Source source = [] {
    SourceSpec spec{.file = beside("../cases/probes/litmus.cu")};
    for (std::size_t index = 0; index < kShapes.size() * kFences.size(); ++index) {
      spec.kernels.push_back({get_litmus_name(index / kFences.size(), index % kFences.size())});
    }
    return Source(spec);
  }();
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    try {
      Device device = simulator(seed);
      const auto observed = device.allocate<unsigned>(2, {.zeroed = true});
      device.launch(source.kernel(get_litmus_name(shape, fence)), {2, 1},
                    device.allocate<unsigned>(16, {.zeroed = true}), observed);
      if (!std::ranges::contains(observed.read(), 0U)) return true;
    } catch (const Failure& failure) {
      return failure.findings().front().kind == FindingKind::data_race;
    }
  }
  return false;
}

/// The table that litmus.cu prints has one row of counts for each shape, after two header lines.
void expect_litmus_outcomes(const std::string& table) {
  constexpr std::size_t kNameWidth = 16;
  std::istringstream lines(table.substr(table.find("message passing")));
  for (std::size_t shape = 0; shape < kShapes.size(); ++shape) {
    lines.ignore(kNameWidth);
    for (std::size_t fence = 0; fence < kFences.size(); ++fence) {
      std::uint64_t count = 0;
      ASSERT_TRUE(lines >> count) << table;
      EXPECT_TRUE(count == 0 || is_reached_or_reported(shape, fence))
          << get_litmus_name(shape, fence) << " was weak " << count << " times on the GPU";
    }
  }
}

TEST(Litmus, TheSimulatorReachesWeakOutcomesUnlessAFenceForbidsThem) {
  const std::vector<bool> message_passing = {true, true, false, false};
  const std::vector<bool> store_buffering = {true, true, true, false};
  for (std::size_t fence = 0; fence < kFences.size(); ++fence) {
    EXPECT_EQ(is_reached_or_reported(0, fence), message_passing[fence]) << kFences[fence];
    EXPECT_EQ(is_reached_or_reported(1, fence), store_buffering[fence]) << kFences[fence];
  }
}

using GpuLitmus = NeedsGpu;

TEST_F(GpuLitmus, TheSimulatorReachesEveryWeakOutcomeOfThisGpu) {
  const TemporaryDirectory directory;
  const Outcome built =
      run_nvcc({"-O2", "-arch=native", "tests/cases/probes/litmus.cu", "-o", directory / "litmus"});
  ASSERT_EQ(built.status, 0) << built.err;
  const std::string table = run_program({{directory / "litmus"}}).out;
  std::puts(table.c_str());
  expect_litmus_outcomes(table);
}

class ApplicationRecording : public ::testing::TestWithParam<std::string> {};

TEST_P(ApplicationRecording, AgreesWithTheSimulator) {
  const auto scenario = std::filesystem::path(GetParam()).replace_extension(".yaml");
  const Outcome compared = ringsim({"diff", scenario, "--against", GetParam(), "--schedules", "2"});
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

class ProbeRecording : public ::testing::TestWithParam<std::string> {};

TEST_P(ProbeRecording, AgreesWithTheSimulator) {
  const auto scenario =
      std::filesystem::path(GetParam()).replace_extension().replace_extension(".yaml");
  const Outcome compared =
      run_program({{"tests/cases/probes/compare-rows", get_ringsim_path(), scenario, GetParam()}});
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

INSTANTIATE_TEST_SUITE_P(Committed, ApplicationRecording,
                         ::testing::ValuesIn(list_files({"scenarios"}, ".recording")), get_stem);
INSTANTIATE_TEST_SUITE_P(Committed, ProbeRecording,
                         ::testing::ValuesIn(list_files({"tests/cases/probes"}, ".xz")), get_stem);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ApplicationRecording);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ProbeRecording);

}  // namespace
}  // namespace ring::test
