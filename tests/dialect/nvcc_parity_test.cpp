// The dialect accepts what nvcc accepts, rejects what it rejects, and has the same type layouts.
// Each test also runs with nvcc, if it is installed, which validates the expected results.

#include <gmock/gmock.h>

#include <format>
#include <ranges>

#include "host/frontend/nvcc.hpp"
#include "host/frontend/program.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

constexpr const char* kFormPrelude = R"(#line 1 "prelude"
#include <algorithm>
#include <bit>
#include <alloca.h>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda/cmath>
#include <cuda/latch>
#include <cuda/semaphore>
#include <cuda/std/functional>
#include <cuda/std/array>
#include <cuda/std/atomic>
#include <cuda/std/complex>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/variant>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;
#line 1 "forms.cu"
)";

std::vector<std::string> read_forms(char mark) {
  const std::string text = read_file("tests/cases/conformance/api_forms.txt").value();
  std::vector<std::string> forms;
  for (const auto line : std::views::split(text, '\n')) {
    if (std::string_view(line).starts_with(mark)) forms.emplace_back(line.begin() + 2, line.end());
  }
  return forms;
}

class NvccParity : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!find_program(GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
  }

  static bool is_nvcc() { return GetParam() == "nvcc"; }

  static Outcome run_compiler(const std::vector<std::string>& arguments) {
    Command command{{GetParam(), "-std=c++20", "-w"}};
    if (is_nvcc()) {
      command.arguments.append_range(get_host_compiler_flags(find_program("nvcc").value()));
      command.arguments.append_range(
          std::array{"-arch=sm_90", "--expt-relaxed-constexpr", "-Xcudafe=--error_limit=1000"});
    } else {
      command.arguments.append_range(
          std::vector<std::string>{"-x", "c++", "-I", get_header_directory(), "-I",
                                   get_header_directory() / "ringsim/dialect/include",
                                   GetParam() == "g++" ? "-fmax-errors=0" : "-ferror-limit=0"});
    }
    command.arguments.append_range(arguments);
    return run_program(command);
  }

  /// Compiles each form as a kernel, on the line that is its index plus 1.
  Outcome compile_forms(const std::vector<std::string>& forms) const {
    std::string text = kFormPrelude;
    for (const auto& [index, form] : std::views::enumerate(forms)) {
      text += std::format(
          "__global__ void k{}(int* i, float* f, __half* h, __half2* h2, __nv_bfloat16* b) {{ {} "
          "}}\n",
          index, form);
    }
    const std::string file = directory_.write("forms.cu", text);
    if (is_nvcc()) return run_compiler({"-ptx", file, "-o", directory_ / "forms.ptx"});
    return run_compiler({"-fsyntax-only", "-include", "ringsim/dialect/cuda.hpp", file});
  }

  TemporaryDirectory directory_;
};

INSTANTIATE_TEST_SUITE_P(, NvccParity, testing::Values("g++", "clang++-22", "nvcc"),
                         [](const auto& info) {
                           return info.param == "g++" ? "gcc"
                                                      : info.param.substr(0, info.param.find('+'));
                         });

TEST_P(NvccParity, AcceptsValidForms) {
  const std::vector<std::string> forms = read_forms('+');
  ASSERT_GT(forms.size(), 100U);
  const Outcome outcome = compile_forms(forms);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(NvccParity, RejectsEachInvalidForm) {
  std::vector<std::string> forms = read_forms('-');
  ASSERT_GT(forms.size(), 50U);
  // A compiler may stop after one phase, so this repeats with the forms that had no diagnostic.
  while (!forms.empty()) {
    const Outcome outcome = compile_forms(forms);
    std::vector<std::string> undiagnosed;
    for (const auto& [index, form] : std::views::enumerate(forms)) {
      const auto line = index + 1;
      if (!outcome.err.contains(std::format("forms.cu:{}:", line)) &&
          !outcome.err.contains(std::format("forms.cu({}): error", line)) &&
          !outcome.err.contains(std::format("at line {} of forms.cu", line))) {
        undiagnosed.push_back(form);
      }
    }
    ASSERT_LT(undiagnosed.size(), forms.size()) << testing::PrintToString(undiagnosed);
    forms = std::move(undiagnosed);
  }
}

TEST_P(NvccParity, TypesHaveTheSameLayout) {
  const std::string program = directory_ / "layouts";
  const Outcome outcome =
      run_compiler({"-DHOST_PROGRAM", "tests/cases/conformance/layouts.cu", "-o", program});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(run_program({{program}}).out, "failed line: 0\n");
}

}  // namespace
}  // namespace ring::test
