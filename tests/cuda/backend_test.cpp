// The CUDA backend alone, with small ordinary kernels.
#include "host/device/backend.hpp"

#include <algorithm>
#include <cstdlib>

#include <gmock/gmock.h>

#include <ringsim/cuda/resources.hpp>

#include "host/frontend/program.hpp"
#include "tests/cuda/needs.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using ::testing::HasSubstr;
using Order = Backend::Order;

constexpr const char* kKernels = R"(#include <stdio.h>
#include <ringsim/ring.hpp>
#line 1 "kernels.cu"
__global__ void fail_assert(unsigned* word) { assert(threadIdx.x != 5); }
__global__ void echo(volatile unsigned* words) {
  while (words[0] == 0) {}
  words[1] = words[0];
}
__global__ void write_out_of_bounds(unsigned* word) { word[1ULL << 40] = 1; }
__device__ unsigned launches;
namespace { template <unsigned N> __global__ void count(unsigned* word) { *word = launches += N; } }
__global__ void read_clock(unsigned long long* word) { *word = ring::detail::read_time_ns(); }
__global__ void use_stack(unsigned* word) {
  volatile unsigned stack[2000];
  for (unsigned i = 0; i < 2000; ++i) stack[i] = i;
  if (*word != 0) printf("%p", malloc(*word));
  *word = stack[*word + 1999];
}
__global__ void spin(volatile unsigned* word) { while (*word == 0) {} }
)";
enum KernelIndex { kFailAssert, kEcho, kWriteOutOfBounds, kCount, kReadClock, kUseStack, kSpin };

std::shared_ptr<const Program> create_program() {
  return std::make_shared<Program>(Unit{.text = kKernels,
                                        .kernels = {{"fail_assert"},
                                                    {"echo"},
                                                    {"write_out_of_bounds"},
                                                    {"count<3>"},
                                                    {"read_clock"},
                                                    {"use_stack"},
                                                    {"spin"}}});
}

class GpuBackend : public test::NeedsGpu {
 protected:
  void SetUp() override {
    test::NeedsGpu::SetUp();
    if (!IsSkipped() && !HasFailure()) restart();
  }

  void restart() {
    backend_.reset();
    setenv("RINGSIM_GPU_TIMEOUT", "0.5", 1);
    backend_ = make_cuda_backend();
    unsetenv("RINGSIM_GPU_TIMEOUT");
    mapped_ = backend_->allocate({.bytes = 8, .memory_kind = Allocation::MemoryKind::mapped});
  }

  LaunchId launch(KernelIndex kernel, Address word, LaunchShape shape = {}) {
    const auto bytes = std::as_bytes(std::span(&word, 1));
    return backend_->launch({program_,
                             kernel,
                             program_->get_unit().kernels[kernel].expression,
                             shape,
                             {{bytes.begin(), bytes.end()}},
                             kernel == kEcho});
  }

  unsigned run_and_read(KernelIndex kernel) {
    const Address word = backend_->allocate({.bytes = 4});
    backend_->join(launch(kernel, word));
    unsigned value = 0;
    backend_->read(word, std::as_writable_bytes(std::span(&value, 1)));
    backend_->free(word);
    return value;
  }

  void release(LaunchId echo) {
    backend_->store(mapped_, 4, 1, Order::ordered);
    backend_->join(echo);
  }

  std::shared_ptr<const Program> program_ = create_program();
  std::unique_ptr<Backend> backend_;
  Address mapped_ = 0;
};

TEST_F(GpuBackend, EachDeviceStartsFromTheInitialDeviceData) {
  EXPECT_EQ(run_and_read(kCount), 3U);
  EXPECT_EQ(run_and_read(kCount), 6U);
  restart();
  EXPECT_EQ(run_and_read(kCount), 3U);
}

TEST_F(GpuBackend, AllocatesLaunchesCopiesAndFreesBesideAResidentKernel) {
  const LaunchId resident = launch(kEcho, mapped_);
  EXPECT_EQ(run_and_read(kCount), 3U);
  backend_->store(mapped_, 4, 7, Order::ordered);
  backend_->await({{Watch{mapped_ + 4, 4, 0}}}, "the echo");
  EXPECT_EQ(backend_->load(mapped_ + 4, 4, Order::ordered), 7U);
  backend_->join(resident);
}

TEST_F(GpuBackend, LaunchesAKernelThatNeedsADeepStackPrintfAndTheHeapBesideAResidentKernel) {
  const LaunchId resident = launch(kEcho, mapped_);
  EXPECT_EQ(run_and_read(kUseStack), 1999U);
  release(resident);
}

TEST_F(GpuBackend, ZeroesALargeBufferBesideAResidentKernel) {
  const LaunchId resident = launch(kEcho, mapped_);
  std::vector<std::byte> bytes(3'000'001, std::byte{1});
  backend_->read(backend_->allocate({.bytes = bytes.size()}), bytes);
  EXPECT_EQ(std::ranges::count(bytes, std::byte{0}), std::ssize(bytes));
  release(resident);
}

TEST_F(GpuBackend, RefusesAResidentLaunchThatWouldBlock) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  const Error error = test::capture_error([&] { launch(kEcho, mapped_); });
  unsetenv("CUDA_LAUNCH_BLOCKING");
  EXPECT_THAT(error.what(), HasSubstr("the launch of echo would never return"));
}

TEST_F(GpuBackend, TheHostReadsTheClockThatKernelsRead) {
  backend_->join(launch(kReadClock, mapped_));
  EXPECT_NEAR(backend_->nanoseconds(), backend_->load(mapped_, 8, Order::ordered), 1e9);
}

TEST_F(GpuBackend, RefusesToLoadCodeBesideAResidentKernel) {
  const LaunchId resident = launch(kEcho, mapped_);
  const Error error = test::capture_error([&] { backend_->load_program(create_program()); });
  EXPECT_THAT(error.what(), HasSubstr("Device::load"));
  release(resident);
}

TEST_F(GpuBackend, RefusesAResidentGridThatCannotFit) {
  const Error error = test::capture_error([&] { launch(kEcho, mapped_, {.grid = 1000000}); });
  EXPECT_THAT(error.what(), HasSubstr("echo needs 1000000 of its blocks resident at once"));
}

TEST_F(GpuBackend, AFailedAssertHasItsLineAndThread) {
  const auto fail = [&] {
    launch(kEcho, mapped_);
    backend_->join(launch(kFailAssert, mapped_, {.block = 32}));
  };
  test::expect_failure(fail, "kernels.cu:1: assertion `threadIdx.x != 5` failed.*block 0 thread 5");
}

TEST_F(GpuBackend, AWriteToUnmappedMemoryIsOutOfBounds) {
  test::expect_failure([&] { backend_->join(launch(kWriteOutOfBounds, mapped_)); },
                       "out-of-bounds on the GPU, in write_out_of_bounds");
}

TEST_F(GpuBackend, AHungKernelIsReportedAndAborted) {
  test::expect_failure([&] { backend_->join(launch(kEcho, mapped_)); },
                       "hang on the GPU: the host waits for the end of echo.*TIMEOUT.\n*$");
}

TEST_F(GpuBackend, AHungKernelThatFillsTheGpuIsReportedToo) {
  test::expect_failure(
      [&] { backend_->join(launch(kSpin, mapped_, {.grid = 100000, .block = 1024})); },
      "hang on the GPU");
}

using Nvcc = test::NeedsNvcc;

TEST_F(Nvcc, NamesTheSymbolOfATemplateInstanceWithInternalLinkage) {
  const hardware::Image image = hardware::build_image(*create_program(), "sm_90");
  EXPECT_EQ(image.kernels.at(kEcho), "_Z4echoPVj");
  EXPECT_THAT(image.kernels.at(kCount), HasSubstr("5countILj3E"));
  EXPECT_THAT(image.cubin, ::testing::StartsWith("\177ELF"));
  EXPECT_THAT(image.cubin, HasSubstr(".text." + image.kernels.at(kCount)));
}

TEST_F(Nvcc, TakesDefinesAndDirectoriesThatAShellWouldSplit) {
  const test::TemporaryDirectory directory;
  const auto header = directory.write("a, `b` $c/pair.hpp", "static_assert((PAIR) == 2);\n");
  const Program program(
      {.text = "#include <pair.hpp>\n",
       .options = {.defines = {"PAIR=(void)\"`x`\", 2"}, .include_dirs = {header.parent_path()}}});
  EXPECT_NO_THROW(hardware::build_image(program, "sm_90"));
  directory.write("a, `b` $c/pair.hpp", "\nstatic_assert((PAIR) == 3);\n");
  EXPECT_THAT(test::capture_error([&] { hardware::build_image(program, "sm_90"); }).what(),
              HasSubstr("pair.hpp(2)"));
}

TEST(Residency, EachResidentKernelTakesItsFractionOfTheGpu) {
  const std::vector<hardware::Occupancy> residents = {{"first", 132, 264}};
  EXPECT_EQ(hardware::check_residency({"second", 1056, 2112}, residents), std::nullopt);
  EXPECT_EQ(hardware::check_residency({"second", 1057, 2112}, residents),
            "second needs 1057 of its blocks resident at once, and the GPU has capacity for 1056 "
            "beside first (132 of 264 blocks)");
}

TEST(StackSize, CoversStaticFramesAndRecursionWithinFreeMemory) {
  using hardware::compute_stack_bytes;
  constexpr std::size_t kGiB = 1 << 30, kRecursion = hardware::kRecursionStackBytes;
  const hardware::StackCapacity h100{1024, 78 * kGiB, 132 * 2048}, small{1024, 8 * kGiB, 1 << 16};
  EXPECT_EQ(compute_stack_bytes({8000, 0}, h100), 9024U);
  EXPECT_GE(compute_stack_bytes({64, kRecursion}, h100), DeviceLimits{}.stack_bytes);
  EXPECT_EQ(compute_stack_bytes({64, kRecursion}, {1024, 64 * kGiB, 1 << 16}), kRecursion + 64);
  EXPECT_EQ(compute_stack_bytes({64, kRecursion}, small), 1024U + 112 * 1024);
  EXPECT_EQ(compute_stack_bytes({64, 0}, {4096, kGiB, 1 << 16}), 4096U);
}

}  // namespace
}  // namespace ring
