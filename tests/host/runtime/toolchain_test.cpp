// ringsim-nvcc in build systems, and the programs that are refused.
#include <format>

#include "tests/host/runtime/exec_fixture.hpp"

namespace ring::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Toolchain : public Exec {
 protected:
  /// Two units that need -rdc. With an argument, the host reads too early, at main.cu:8.
  void write_project() const {
    directory_.write("main.cu", R"(#include <cstdio>
extern __device__ int scale;
__device__ int multiply(int value);
__global__ void compute(int* value) { *value = multiply(*value) + scale; }
int main(int argc, char**) {
  int* value; cudaMallocManaged(&value, 4); *value = 5;
  compute<<<1, 1>>>(value); if (argc == 1) cudaDeviceSynchronize();
  std::printf("%d\n", *value);
}
)");
    directory_.write("multiply.cu",
                     "__device__ int scale = 3;\n__device__ int multiply(int value) { return scale "
                     "* value; }\n");
  }

  void expect_to_be_checked(const std::string& build_script) const {
    const Outcome build = run_script(build_script, directory_.path());
    ASSERT_EQ(build.status, 0) << build.out << build.err;
    const Outcome passing =
        run_script("ringsim exec build/program --schedules 5", directory_.path());
    EXPECT_EQ(passing.out + passing.err, "18\nbuild/program: pass, 5 schedules\n");
    EXPECT_THAT(
        run_script("ringsim exec build/program -- early", directory_.path()).out,
        AllOf(HasSubstr("data-race on value"), HasSubstr("main.cu:4"), HasSubstr("main.cu:8")));
  }

  Outcome expect_refusal(const std::string& script) const {
    Outcome outcome = run_script(script, directory_.path());
    EXPECT_EQ(outcome.status, 2) << outcome.out << outcome.err;
    return outcome;
  }
};

TEST_F(Toolchain, WorksUnderMakeAndItsProgramChecksItselfWhenStartedDirectly) {
  if (!find_program("make")) GTEST_SKIP() << "make is not installed";
  write_project();
  directory_.write("Makefile", R"(FLAGS = -O2 -gencode arch=compute_80,code=sm_80 -rdc=true
build/program: main.o multiply.o ; mkdir -p build && $(NVCC) $(FLAGS) -cudart static $^ -o $@
%.o: %.cu ; $(NVCC) $(FLAGS) -c $< -o $@
)");
  expect_to_be_checked("make NVCC=ringsim-nvcc");
  EXPECT_EQ(run_script("build/program early", directory_.path()).status, 1);
}

TEST_F(Toolchain, WorksUnderCMake) {
  if (!find_program("cmake")) GTEST_SKIP() << "cmake is not installed";
  write_project();
  directory_.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
project(program CUDA)
add_executable(program main.cu multiply.cu)
set_target_properties(program PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
)");
  expect_to_be_checked(
      "cmake -B build -G Ninja -DCMAKE_CUDA_COMPILER=ringsim-nvcc && cmake --build build");
}

TEST_F(Toolchain, WorksUnderMeson) {
  if (!find_program("meson")) GTEST_SKIP() << "meson is not installed";
  write_project();
  directory_.write("meson.build",
                   "project('program', 'cuda')\nexecutable('program', 'main.cu', 'multiply.cu', "
                   "cuda_args: '-rdc=true')\n");
  directory_.write("native.ini", "[binaries]\ncuda = 'ringsim-nvcc'\n");
  expect_to_be_checked("meson setup build --native-file native.ini && ninja -C build");
}

TEST_F(Toolchain, AProgramThatWasBuiltOtherwiseIsRefused) {
  EXPECT_THAT(
      expect_refusal("ringsim exec /bin/true").err,
      AllOf(HasSubstr("was not built for ringsim"), HasSubstr("CMAKE_CUDA_COMPILER=ringsim-nvcc")));
  directory_.write("notes.txt", "text");
  EXPECT_THAT(expect_refusal("ringsim exec notes.txt").err,
              HasSubstr("neither a CUDA source nor an executable"));
}

TEST_F(Toolchain, UninstrumentedHostCodeIsRefusedWithMappedMemory) {
  directory_.write("main.cpp",
                   "#include <cuda_runtime_api.h>\nvoid clear(void*);\nint main() { void* p; "
                   "cudaMallocHost(&p, 4); clear(p); }\n");
  directory_.write("clear.cpp", "void clear(void* p) { *static_cast<int*>(p) = 0; }\n");
  const auto build_with = [](std::string_view flags) {
    return std::format(
        "g++ {} -c clear.cpp; ringsim-nvcc --no-device-link main.cpp clear.o; ringsim exec a.out "
        "--seed 0",
        flags);
  };
  EXPECT_THAT(expect_refusal(build_with("")).err,
              AllOf(HasSubstr("main.cpp:3"), HasSubstr("clear.cpp is not instrumented")));
  EXPECT_THAT(run_script("ringsim exec a.out --seed 0 --allow-unchecked", directory_.path()).out,
              AllOf(HasSubstr("clear.cpp was not checked"), HasSubstr("pass")));
  EXPECT_EQ(run_script(build_with("$(ringsim-nvcc --host-flags)"), directory_.path()).out,
            "a.out: pass, 1 schedule\n");
}

TEST_F(Toolchain, AFeatureThatIsNotSimulatedIsRefusedByName) {
  directory_.write("graph.cpp",
                   "#include <cuda_runtime_api.h>\nint main() { cudaGraph_t graph; "
                   "cudaGraphCreate(&graph, 0); }\n");
  EXPECT_THAT(expect_refusal("ringsim exec graph.cpp").err,
              HasSubstr("CUDA graphs (cudaGraphCreate)"));
}

}  // namespace
}  // namespace ring::test
