// What the conformance cases cannot show: the dialect's output, findings and refusals.

#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "host/frontend/program.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using testing::HasSubstr;

constexpr const char* kKernels = R"(#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;
__global__ void prints() { printf("plain\n"); std::printf("%c", 'x'); printf("%s\n", "y"); }
__global__ void asserts() { assert(threadIdx.x != 1); }
#include <cassert>
__global__ void asserts_again() { assert(threadIdx.x != 1); }
__global__ void traps() { __trap(); }
__global__ void one_line() { if (threadIdx.x) __syncthreads(); else __syncthreads(); }
__global__ void two_group_syncs() {
  if (threadIdx.x) cg::this_thread_block().sync();
  else cg::sync(cg::thread_group(cg::this_thread_block()));
}
__global__ void uses_after_free() {
  int* cell = static_cast<int*>(malloc(4));
  free(cell);
  *cell = 1;
}
__device__ int hinted;
__global__ void races_through_hints() {
  if (threadIdx.x) __stcg(&hinted, 1);
  else printf("%d", __ldcv(&hinted));
}
)";

RunRecord run_kernel(const std::string& kernel, unsigned threads) {
  static const TemporaryDirectory directory;
  static const Source source({.file = directory.write("kernels.cu", kKernels),
                              .kernels = {{"prints"},
                                          {"asserts"},
                                          {"asserts_again"},
                                          {"traps"},
                                          {"one_line"},
                                          {"two_group_syncs"},
                                          {"uses_after_free"},
                                          {"races_through_hints"}}});
  Device device = simulator();
  try {
    device.launch(source.kernel(kernel), {1, threads});
  } catch (const Failure& failure) {
    return {.findings = failure.findings()};
  }
  return device.record();
}

void expect_finding(const std::string& kernel, FindingKind kind,
                    const std::vector<unsigned>& expected_lines) {
  const std::vector<Finding> findings = run_kernel(kernel, 2).findings;
  ASSERT_EQ(findings.size(), 1U);
  std::vector<unsigned> lines;
  for (const Site& site : findings[0].sites) lines.push_back(site.where.line);
  EXPECT_EQ(findings[0].kind, kind) << to_text(findings[0]);
  EXPECT_THAT(lines, testing::IsSupersetOf(expected_lines)) << to_text(findings[0]);
}

TEST(Dialect, SimulatorCapturesEveryFormOfPrintf) {
  EXPECT_EQ(run_kernel("prints", 1).output, "plain\nxy\n");
}

TEST(Dialect, AssertIsAFindingWithOrWithoutItsHeader) {
  expect_finding("asserts", FindingKind::assertion, {5});
  expect_finding("asserts_again", FindingKind::assertion, {7});
}

TEST(Dialect, TrapIsACrashAtItsLine) { expect_finding("traps", FindingKind::crash, {8}); }

TEST(Dialect, TwoBarriersOnOneLineAreDifferentBarriers) {
  expect_finding("one_line", FindingKind::barrier_divergence, {9});
}

TEST(Dialect, AGroupsBarrierIsNamedByItsCallersLine) {
  expect_finding("two_group_syncs", FindingKind::barrier_divergence, {11, 12});
}

TEST(Dialect, TheDeviceHeapIsChecked) {
  expect_finding("uses_after_free", FindingKind::out_of_bounds, {17});
}

TEST(Dialect, CacheHintsAreStillPlainAccesses) {
  expect_finding("races_through_hints", FindingKind::data_race, {21, 22});
}

TEST(Dialect, WhatIsNotSimulatedIsRefusedByNameAtItsLine) {
  const std::map<std::string, std::string> refused = {
      {"textures", "__device__ float f(cudaTextureObject_t t) { return tex2D<float>(t, 0, 0); }"},
      {"surfaces", "__device__ void f(cudaSurfaceObject_t s) { surf1Dwrite(1, s, 0); }"},
      {"tensor cores", "#include <mma.h>"},
      {"thread block clusters", "__global__ void __cluster_dims__(2, 1, 1) f() {}"},
      {"tiles of more than 32",
       "using namespace cooperative_groups; __device__ void f() { "
       "tiled_partition<64>(this_thread_block()); }"},
      {"warp functions without a mask", "__device__ int f() { return __ballot(1); }"},
  };
  const TemporaryDirectory directory;
  for (const auto& [feature, code] : refused) {
    const auto file =
        directory.write("refused.cu", "#include <cooperative_groups.h>\n" + code + "\n");
    const Error error = capture_error([&] {
      Source({.file = file, .options = {.frontend = Frontend::source}}).program()->get_module();
    });
    EXPECT_THAT(error.what(), HasSubstr("ringsim does not simulate " + feature));
    EXPECT_EQ(error.where(), (SourceLine{file, 2})) << error.what();
  }
}

TEST(Dialect, KernelCannotCallExit) {
  const TemporaryDirectory directory;
  const auto file = directory.write("exits.cu", "__global__ void exits() { exit(0); }\n");
  const Error error = capture_error(
      [&] { Source({.file = file, .kernels = {{"exits"}}}).program()->get_module(); });
  EXPECT_THAT(error.what(), HasSubstr("'exit' is used by device code"));
  EXPECT_EQ(error.where(), (SourceLine{file, 1})) << error.what();
}

}  // namespace
}  // namespace ring::test
