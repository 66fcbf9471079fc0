// Code that only nvcc compiles, and the agreement of the two front ends.
#include <format>
#include <random>
#include <ranges>

#include "tests/host/frontend/ptx/ptx_test_support.hpp"

namespace ring::test {
namespace {

using testing::HasSubstr;

const std::map<std::string, LaunchShape> kLibraryKernels = {
    {"run_block_collectives", {.block = 64}},
    {"run_block_movement", {.block = 64}},
    {"run_warp_algorithms", {.block = 64}},
    {"run_barrier_and_pipeline", {.block = 64}},
    {"run_cooperative_groups", {.grid = 2, .block = 64, .cooperative = true}},
    {"run_cluster_group", {.grid = 4, .block = 64}},
    {"run_language_features", {}},
};

class PtxLibraries : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_nvcc()) GTEST_SKIP() << "nvcc is not installed";
  }

  static const GlobalFunction& get_kernel(const std::string& name) {
    static const Source source =
        compile_kernels(kPtxKernelDirectory / "libraries.cu",
                        {std::from_range, std::views::keys(kLibraryKernels)}, Frontend::ptx);
    return source.kernel(name);
  }
};

TEST_F(PtxLibraries, RunWithNoFindingOver200Schedules) {
  for (const auto& [name, shape] : kLibraryKernels) {
    SCOPED_TRACE(name);
    try {
      for (std::uint64_t seed = 0; seed < 200; ++seed)
        ASSERT_EQ(run_variant(get_kernel(name), shape, 50, seed)[0], 1U) << "seed " << seed;
    } catch (const Failure& failure) {
      ADD_FAILURE() << failure.what();
    }
  }
}

TEST_F(PtxLibraries, ReportAHangInACudaBarrierAtTheUsersLine) {
  try {
    run_variant(get_kernel("run_barrier_and_pipeline"), {.block = 64}, 0, 0);
    FAIL() << "no finding";
  } catch (const Failure& failure) {
    const Finding& finding = failure.findings().at(0);
    EXPECT_EQ(finding.kind, FindingKind::hang);
    EXPECT_THAT(read_source_text(get_headline(finding)), HasSubstr("// barrier wait"));
    EXPECT_THAT(finding.sites.back().stack.back().function, "run_barrier_and_pipeline");
    EXPECT_GT(finding.sites.back().stack.size(), 2U);
    EXPECT_THAT(failure.what(), testing::AllOf(HasSubstr("phase 0"), HasSubstr("1 of 64 arrivals"),
                                               HasSubstr("thread 5")));
  }
}

TEST_F(PtxLibraries, PrintAsCudaDoes) {
  Device device = simulator();
  device.launch(get_kernel("run_language_features"), {}, device.allocate<unsigned>(256), 50U);
  EXPECT_EQ(device.record().output, "2  2.50 text -1099511627776%   x|\n");
}

/// Random statements on the variables v0 to v3, with defined behavior for all values.
class ProgramGenerator {
 public:
  explicit ProgramGenerator(unsigned seed) : random_(seed) {}

  std::string generate_kernel(const std::string& name) {
    std::string text = std::format(
        "__global__ void {}(unsigned* out, unsigned seed) {{\n"
        "  __shared__ unsigned words[64];\n  const unsigned t = threadIdx.x;\n"
        "  unsigned v0 = t * 2654435761U + seed, v1 = ~seed * (t + 3), v2 = t, v3 = seed >> t % "
        "32;\n",
        name);
    for (int i = 0; i < 12; ++i) text += "  " + generate_from(kStatements, 2) + '\n';
    return text + "  out[t] = v0; out[64 + t] = v1; out[128 + t] = v2; out[192 + t] = v3;\n}\n";
  }

 private:
  // @ is an expression, and # is a variable.
  static constexpr std::string_view kStatements[] = {
      "# += @;",
      "if (@ & 4) # ^= @; else # -= @;",
      "for (unsigned i = 0, n = @ % 4; i < n; ++i) # += i ^ @;",
      "words[t] = @; __syncthreads(); # += words[@ % 64]; __syncthreads();",
      "# += __shfl_xor_sync(~0U, @, @ % 8, 16);",
      "# += __shfl_up_sync(~0U, @, 3, 8) ^ __shfl_down_sync(~0U, @, 5);",
      "# += __ballot_sync(~0U, @ & 1) + __reduce_max_sync(~0U, (int)@);",
      "# += __syncthreads_count(@ & 2);",
      ("words[t] = 0; __syncthreads(); atomicXor(&words[@ % 64], @); __syncthreads(); # += "
       "words[t]; __syncthreads();"),
      "{ unsigned local[4] = {@, @, #, #}; local[@ % 4] += 1; # += local[@ % 4]; }",
  };
  static constexpr std::string_view kExpressions[] = {
      "@ + @",
      "@ - @",
      "@ * @",
      "@ / (@ | 1)",
      "@ % (@ % 9 + 1)",
      "@ & @",
      "@ | @",
      "~@",
      "@ << @ % 32",
      "(int)@ >> @ % 32",
      "(int)@ / (int)(@ % 7 + 1)",
      "(short)@ * (signed char)@",
      "(int)@ < (int)@ ? @ : @",
      "min(@, @)",
      "max((int)@, (int)@)",
      "__popc(@) + __clz(@)",
      "__brev(@)",
      "__byte_perm(@, @, @ & 0x7777)",
      "__funnelshift_l(@, @, @)",
      "__umulhi(@, @)",
      "(long long)(int)@ * @ >> 17",
      "__float2int_rn(__int2float_rz(@) * 0.375F + (float)@)",
      "__double2uint_rd(sqrt((double)@) / (@ % 5 + 0.5))",
      "__float_as_uint(__fdiv_ru((float)@, 3))",
  };

  std::string generate_from(std::span<const std::string_view> patterns, int depth) {
    std::string text;
    for (const char c : patterns[random_() % patterns.size()]) {
      if (c != '@' && c != '#') {
        text += c;
      } else if (c == '@' && depth > 0 && random_() % 3 != 0) {
        text += std::format("(unsigned)({})", generate_from(kExpressions, depth - 1));
      } else {
        text += c == '@' && random_() % 5 == 0 ? std::format("{}U", random_() >> random_() % 32)
                                               : std::format("v{}", random_() % 4);
      }
    }
    return text;
  }

  std::mt19937 random_;
};

TEST_F(PtxLibraries, AgreeWithTheSourceFrontEndOnRandomPrograms) {
  ProgramGenerator generator(1 + GTEST_FLAG_GET(random_seed));
  std::vector<std::string> names;
  std::map<std::string, std::string> kernels;
  std::string text;
  while (names.size() < 8) {
    const std::string& name = names.emplace_back(std::format("kernel_{}", names.size()));
    text += kernels[name] = generator.generate_kernel(name);
  }
  const TemporaryDirectory directory;
  const auto file = directory.write("random.cu", text);
  const Source from_source = compile_kernels(file, names, Frontend::source);
  const Source from_ptx = compile_kernels(file, names, Frontend::ptx);
  for (const std::string& name : names) {
    for (const unsigned input : {0U, 1U, 0x9e3779b9U, ~0U}) {
      ASSERT_EQ(run_variant(from_ptx.kernel(name), {.block = 64}, input, input),
                run_variant(from_source.kernel(name), {.block = 64}, input, input))
          << "seed " << input << " in\n"
          << kernels[name];
    }
  }
}

}  // namespace
}  // namespace ring::test
