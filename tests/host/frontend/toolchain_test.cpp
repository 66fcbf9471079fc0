// Results must not depend on how a compiler is installed, or on the defaults of its version.
#include <format>

#include <ringsim/host.hpp>

#include "host/frontend/elf.hpp"
#include "host/frontend/nvcc.hpp"
#include "tests/host/frontend/compiler_fixture.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Toolchain : public WithEachCompiler {
 protected:
  /// Runs the kernel `k` of `source` on two blocks of two threads.
  std::vector<FindingKind> get_finding_kinds(std::string_view source,
                                             BuildOptions options = {}) const {
    options.frontend = Frontend::source;  // a fallback to nvcc would hide a compile error
    const Source compiled(
        {.file = directory_.write("source.cu", source), .kernels = {{"k"}}, .options = options});
    std::vector<FindingKind> kinds;
    try {
      simulator().launch(compiled.kernel("k"), {2, 2});
    } catch (const Failure& failure) {
      for (const Finding& finding : failure.findings()) kinds.push_back(finding.kind);
    }
    return kinds;
  }
};
RINGSIM_WITH_EACH_COMPILER(Toolchain);

/// All headers of the standard library, including those inherited from C.
std::string include_standard_headers() {
  std::string text = "#include <bits/stdc++.h>\n";
  for (const char* name :
       {"assert", "ctype",  "errno",  "fenv",   "float",  "inttypes", "limits",
        "locale", "math",   "setjmp", "signal", "stdarg", "stddef",   "stdint",
        "stdio",  "stdlib", "string", "time",   "uchar",  "wchar",    "wctype"}) {
    text += std::format("#include <{}.h>\n", name);
  }
  return text;
}

/// All headers of the dialect, except those that refuse a feature.
std::string include_dialect_headers() {
  const fs::path root = get_header_directory() / "ringsim/dialect/include";
  std::string text = "#include <ringsim/ring.hpp>\n";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file() && !read_file(entry).value().contains("#error"))
      text += std::format("#include <{}>\n", entry.path().lexically_relative(root).native());
  }
  return text;
}

constexpr const char* kNoinlineKernel = R"(
  __device__ __noinline__ int get_one() { return 1; }
  __global__ void k() { assert(get_one() == 1); })";

TEST_P(Toolchain, KernelsCompileWithStandardHeadersInEitherOrder) {
  const std::string standard = include_standard_headers(), dialect = include_dialect_headers();
  EXPECT_THAT(get_finding_kinds(standard + dialect + kNoinlineKernel), IsEmpty());
  EXPECT_THAT(get_finding_kinds(dialect + standard + kNoinlineKernel), IsEmpty());
}

TEST_P(Toolchain, HostCodeCompilesWithStandardHeadersInEitherOrder) {
  const std::string standard = include_standard_headers(), dialect = include_dialect_headers();
  for (const std::string& includes : {standard + dialect, dialect + standard}) {
    const Outcome outcome =
        run_program({{GetParam(), "-std=c++23", "-fsyntax-only", "-I", get_header_directory(),
                      "-isystem", get_header_directory() / "ringsim/dialect/include",
                      directory_.write("host.cpp", includes + kNoinlineKernel)}});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_P(Toolchain, WrapperScriptGivesSameSourcesAndHooks) {
  // <type_traits> mentions `volatile`, which would require hooks if it were the user's header.
  const fs::path file = directory_.write(
      "source.cu", "#include <type_traits>\n__global__ void k(int* p) { p[0] = p[1]; }");
  const Unit unit{
      .text = format_include_line(file), .kernels = {{"k"}}, .options = {.checks = false}};
  const std::string direct_hash = Program(unit).compute_source_hash();

  const ScopedEnvironmentVariable compiler(
      "CXX", write_script("bin/c++", std::format("exec {} \"$@\"", GetParam())));
  const Program program(unit);
  EXPECT_THAT(program.get_sources(), ElementsAre(file));
  // A recording is stale if this hash differs.
  EXPECT_EQ(program.compute_source_hash(), direct_hash);
  for (const ElfFile library(program.get_module().get_library_path());
       const Symbol& symbol : library.read_dynamic_symbols()) {
    EXPECT_THAT(symbol.name, Not(HasSubstr("__tsan")));
  }
}

TEST_P(Toolchain, SharedMemoryIsPerBlockWithDescriptorTlsDialect) {
  const ScopedEnvironmentVariable compiler("CXX", GetParam() + " -mtls-dialect=gnu2");
  EXPECT_THAT(get_finding_kinds(R"(__global__ void k() {
    __shared__ unsigned values[2];
    values[threadIdx.x] = blockIdx.x;
    __syncthreads();
    assert(values[1 - threadIdx.x] == blockIdx.x);
  })"),
              IsEmpty());
}

TEST_P(Toolchain, DebugAndOptimizedBuildsAgreeOnLibraryAssertions) {
  const char* const source = R"(#include <algorithm>
    __device__ int high = -1;
    __global__ void k() { printf("%d", std::clamp(0, 1, high)); })";
  const std::vector<FindingKind> optimized = get_finding_kinds(source);
  EXPECT_EQ(get_finding_kinds(source, {.debug = true}), optimized);
  const ScopedEnvironmentVariable compiler("CXX", GetParam() + " -D_GLIBCXX_ASSERTIONS");
  EXPECT_EQ(get_finding_kinds(source), optimized);
}

class NvccHostCompiler : public WithEmptyCache {
 protected:
  /// A mock nvcc that fails unless its last argument matches the shell pattern `accepted`.
  fs::path write_nvcc(const std::string& accepted) const {
    return write_script("toolkit/bin/nvcc", std::format(R"(for last; do :; done
      case "$last" in {}) echo "unit: $3" > "$6";; *) echo unsupported GNU version >&2; exit 1;; esac)",
                                                        accepted));
  }

  ScopedEnvironmentVariable host_compiler_{"NVCC_CCBIN", ""};
};

TEST_F(NvccHostCompiler, KeepsDefaultThatNvccAccepts) {
  EXPECT_THAT(get_host_compiler_flags(write_nvcc("*")), IsEmpty());
}

TEST_F(NvccHostCompiler, SelectsFirstAcceptedCandidate) {
  write_script("bin/g++-15", "");
  const fs::path accepted = write_script("bin/g++-14", "");
  const ScopedEnvironmentVariable path("PATH", directory_ / "bin");
  EXPECT_THAT(get_host_compiler_flags(write_nvcc("*g++-14")),
              ElementsAre("-ccbin=" + accepted.string()));
}

TEST_F(NvccHostCompiler, HonorsEnvironmentVariable) {
  const ScopedEnvironmentVariable host_compiler("NVCC_CCBIN", "g++-13");
  EXPECT_THAT(get_host_compiler_flags(write_nvcc("nothing")), IsEmpty());
}

TEST_F(NvccHostCompiler, NamesCompilerToInstall) {
  EXPECT_THAT([&] { get_host_compiler_flags(write_nvcc("nothing")); },
              testing::ThrowsMessage<NoGpu>(
                  testing::AllOf(HasSubstr("install g++-15"), HasSubstr("unsupported GNU"))));
}

TEST_F(NvccHostCompiler, StockBinaryCompilesKernel) {
  const auto nvcc = find_program("nvcc");
  if (!nvcc) GTEST_SKIP() << "nvcc is not installed";
  // `nvcc` may be a wrapper script that sets NVCC_CCBIN, with the renamed binary beside it.
  fs::path binary;
  for (const fs::path& file : fs::directory_iterator(fs::canonical(*nvcc).parent_path())) {
    if (file.stem() == "nvcc" && read_file(file).value_or("").starts_with("\177ELF")) binary = file;
  }
  if (binary.empty()) GTEST_SKIP() << "there is no nvcc binary beside " << *nvcc;
  unsetenv("NVCC_CCBIN");
  Command command{{binary, "-ptx", directory_.write("k.cu", "__global__ void k() {}"), "-o",
                   directory_ / "k.ptx"}};
  command.arguments.append_range(get_host_compiler_flags(binary));
  const Outcome outcome = run_program(command);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace ring::test
