// The stack that a GPU reserves for recursion.
#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "cuda/stack_analysis.hpp"
#include "tests/cuda/needs.hpp"
#include "tests/cuda/program.hpp"

namespace ring::test {
namespace {

bool is_unbounded(const std::string& definitions) {
  const std::string kernel = "\n__global__ void kernel(int* out) { *out = call(*out); }\n";
  return hardware::has_unbounded_stack(
      Program({.text = definitions + kernel, .kernels = {{"kernel"}}}));
}

TEST(StackAnalysis, FindsCyclesAndIndirectCalls) {
  EXPECT_TRUE(is_unbounded("__device__ int call(int n) { return n < 2 ? n : call(n - 1) + n; }"));
  EXPECT_TRUE(is_unbounded(R"(
    __device__ int call(int n);
    __device__ __noinline__ int other(int n) { return n < 2 ? n : call(n / 2) ^ n; }
    __device__ __noinline__ int call(int n) { return other(n - 1) * n; })"));
  EXPECT_TRUE(is_unbounded(R"(
    struct Node { __device__ virtual int get(int n) { return n; } };
    __device__ Node* volatile pointer;
    __device__ int call(int n) { Node node; pointer = &node; return pointer->get(n); })"));
  EXPECT_TRUE(is_unbounded(R"(
    __device__ int negate(int n) { return -n; }
    __device__ int call(int n) { int (*volatile function)(int) = negate; return function(n); })"));
}

TEST(StackAnalysis, OrdinaryCallsAreBounded) {
  EXPECT_FALSE(is_unbounded(R"(
    __device__ __noinline__ int leaf(int n) { assert(n != 7); return printf("%d", n); }
    __device__ __noinline__ int call(int n) { return leaf(n) + leaf(n + 1); })"));
  for (const std::string& scenario : list_files({"scenarios"})) {
    EXPECT_THAT(ringsim({"emit-cuda", scenario}).out,
                ::testing::HasSubstr("has_unbounded_stack = false"))
        << scenario;
  }
}

/// Returns the greatest depth, to within 1%, at which the simulator's stack does not overflow.
unsigned find_max_simulated_depth(const Handler<unsigned, unsigned>& handler) {
  unsigned passing = 1000, failing = 1 << 16;
  while (failing - passing > passing / 100) {
    const unsigned depth = (passing + failing) / 2;
    try {
      Device device = simulator();
      const auto kernel = device.start(handler);
      kernel.send(depth);
      kernel.receive();
      passing = depth;
    } catch (const Failure&) {
      failing = depth;
    }
  }
  return passing;
}

class GpuRecursion : public NeedsGpu {
 protected:
  static Handler<unsigned, unsigned> create_handler() {
    return {"recursion.hpp", "recurse", RingKernelConfig("a").with_block_size(1)};
  }
};

TEST_F(GpuRecursion, TheBackendReachesTwoThirdsOfTheSimulatorsDepth) {
  const auto handler = create_handler();
  const unsigned depth = find_max_simulated_depth(handler) * 2 / 3;
  std::printf("depth %u\n", depth);
  Device device = gpu();
  const auto kernel = device.start(handler);
  kernel.send(depth);
  EXPECT_EQ(kernel.receive(), depth * (depth + 1) / 2);
}

TEST_F(GpuRecursion, AShippedProgramReachesTwoThirdsOfTheSimulatorsDepth) {
  const unsigned depth = find_max_simulated_depth(create_handler()) * 2 / 3;
  const TemporaryDirectory directory;
  const auto scenario = directory.write(
      "a.yaml", "source: " + std::filesystem::absolute("tests/cuda/recursion.hpp").string() +
                    "\nkernels: [{id: a, handler: recurse, block_size: 1}]\nsteps: []\n");
  const auto source = directory.write("a.cu", ringsim({"emit-cuda", scenario}).out + R"(
int main() {
  ring::standalone::Rings rings;
  const auto kernel = rings.add<unsigned, unsigned>(describe_ring_kernel_a());
  rings.start();
  kernel.send(DEPTH);
  std::printf("%u", kernel.receive());
})");
  const Outcome built = run_nvcc(
      {"-arch=native", "-DDEPTH=" + std::to_string(depth), source, "-o", directory / "program"});
  ASSERT_EQ(built.status, 0) << built.err;
  const Outcome ran = run_program({{directory / "program"}});
  EXPECT_EQ(ran.out + ran.err, std::to_string(depth * (depth + 1) / 2));
}

}  // namespace
}  // namespace ring::test
