// Malformed and unsupported PTX, and the selection of a front end.
#include <format>
#include <random>

#include "host/frontend/ptx/nvcc_driver.hpp"
#include "host/frontend/ptx/parser.hpp"
#include "host/frontend/ptx/translator.hpp"
#include "tests/host/frontend/ptx/ptx_test_support.hpp"

namespace ring::test {
namespace {

using testing::HasSubstr;

void translate_all_kernels(const std::string& text) {
  const ptx::Module module = ptx::parse_module(text, "/test.ptx");
  std::vector<std::uint32_t> kernels;
  for (std::uint32_t i = 0; i < module.functions.size(); ++i)
    if (module.functions[i].is_kernel && module.functions[i].is_defined) kernels.push_back(i);
  ptx::translate(module, ptx::SourceMap(module, {}, true), kernels, {});
}

struct RejectedStatement {
  std::string code, message;
};

TEST(PtxErrors, NameTheLineAndTheCauseOfARejectedStatement) {
  const RejectedStatement statements[] = {
      {"add.s32 %r0, %r1 %r2;", "expected ';', but found \"%r2\""},
      {"add.s32 %r0, %r1, missing;", "'missing' is not declared"},
      {"add.s32 %r0, %r1, %r9;", "%r9 is not a declared register"},
      {"add.s32 %r0, %r1;", "no form of it takes these 2 operands"},
      {"add.s32 5, %r1, %r2;", "its result must be a whole declared register"},
      {"add.s64 %r0, %d1, %d2;", "a .b32 register cannot hold a .s64 result"},
      {"mov.u32 %r0, 0x1ffffffffffffffff;", "is not a number of at most 64 bits"},
      {"mov.u32 %r0, 1 / 0;", "divides by zero"},
      {"mov.u32 %r0, " + std::string(500, '(') + "1;", "nesting depth exceeds the limit of 100"},
      {"mov.u32 %r0, %tid.w;", "%tid has no component 'w'"},
      {"mov.u32 %r0, %pm0;", "%pm0 is not"},
      {"@%r0 bra x; x:", "a guard must be a declared predicate register"},
      {"bra %r0;", "its target must be a label"},
      {"x: x:", "'x' is declared twice"},
      {".shared .b8 big[65536][65536];", "the limit is 1073741824"},
      {".shared .align 3 .b8 odd[4];", "the alignment 3 is not a power of two"},
      {"ld.param.u64 %d0, [p+4];", "8 bytes at offset 4 are not within"},
      {"ld.v4.u32 {%r0, %r1}, [%d0];", "it needs 4 values, but has 2"},
      {"ld.relaxed.gpu.v4.u64 {%d0, %d1, %d2, %d3}, [%d0];", "the limit for a strong access is 16"},
      {"frobnicate.b32 %r0;", "the opcode 'frobnicate' is unknown"},
      {"add.fast.s32 %r0, %r1, %r2;", "the modifier .fast is not supported for 'add'"},
      {"add.sat.u32 %r0, %r1, %r2;", "this combination of modifiers is not supported"},
      {"add.s32.s32 %r0, %r1, %r2;", "this combination of modifiers is not supported"},
      {"ld.relaxed.u32 %r0, [%d0];", "this combination of modifiers is not supported"},
      {"ret.now;", "the modifier .now is not supported"},
      {"vadd.u32.u32.u32 %r0, %r1.b1, %r2;", "the operand selector .b1 is not supported"},
      {"tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%r0}];", "textures and surfaces"},
      {"wgmma.fence.sync.aligned;", "tensor cores"},
      {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%d0, {%r0}], [%r1];", "tensor maps"},
      {"call __cudaCDP2LaunchDeviceV2;", "device-side launches"},
      {"call _Z6helperv;", "it calls 'helper', which the source does not define"},
  };
  for (const auto& [code, message] : statements) {
    const Error error = capture_error([&] {
      translate_all_kernels(
          std::format("{}.extern .func __cudaCDP2LaunchDeviceV2; .extern .func _Z6helperv;\n"
                      ".entry k(.param .u64 p) {{ .reg .b32 %r<4>; .reg .b64 %d<4>;\n{} }}\n",
                      kPtxHeader, code));
    });
    EXPECT_EQ(error.where(), (SourceLine{"/test.ptx", 6})) << code;
    EXPECT_THAT(error.cause(), HasSubstr(message)) << code;
  }
}

TEST(PtxErrors, AreTheOnlyOutcomeOfDamagedText) {
  const std::string original = read_file(kPtxKernelDirectory / "synchronization.ptx").value();
  std::mt19937 random(1);
  unsigned error_count = 0;
  for (int i = 0; i < 200; ++i) {
    std::string text = original;
    text.replace(random() % text.size(), random() % 12,
                 original.substr(random() % text.size(), random() % 12));
    try {
      translate_all_kernels(text);
    } catch (const Error& error) {
      EXPECT_GT(error.where().line, 0U) << error.what();
      ++error_count;
    }
  }
  EXPECT_GT(error_count, 100U);
}

TEST(PtxErrors, DoNotComeFromKernelsThatAreNotLaunched) {
  const TemporaryDirectory directory;
  const auto file =
      directory.write("two.ptx", std::string(kPtxHeader) +
                                     ".entry _Z4goodPfi(.param .u64 a, .param .u32 b) { ret; }\n"
                                     ".entry bad() { wgmma.fence.sync.aligned; }\n");
  const std::vector<Field> parameters = compile_kernels(file, {"good"}).kernel("good").parameters;
  ASSERT_EQ(parameters.size(), 2U);
  EXPECT_EQ(parameters[0].type->kind, Type::Kind::pointer);
  EXPECT_EQ(parameters[1].type->kind, Type::Kind::signed_integer);
  EXPECT_EQ(capture_error([&] { compile_kernels(file, {"bad"}); }).where().line, 5U);
  EXPECT_THAT(capture_error([&] { compile_kernels(file, {"other"}); }).cause(),
              HasSubstr("symbols are: _Z4goodPfi, bad"));
}

constexpr std::string_view kInlinePtxSource = R"(__global__ void run(unsigned* out) {
  asm("mov.u32 %0, %%laneid;" : "=r"(out[threadIdx.x]));
#ifdef TENSOR_CORES
  asm volatile("wgmma.fence.sync.aligned;");
#endif
}
)";

Outcome run_inline_ptx(std::vector<std::string> arguments, const std::string& nvcc) {
  static const TemporaryDirectory directory;
  static const auto source = directory.write("k.cu", kInlinePtxSource);
  arguments.insert(
      arguments.begin(),
      {RINGSIM_TOOL, directory.write("k.yaml",
                                     "source: k.cu\n"
                                     "buffers: {out: {type: u32, count: 3}}\n"
                                     "steps:\n"
                                     "  - launch: {kernel: run, block: 3, args: [out]}\n"
                                     "  - check: {buffer: out, equals: [0, 1, 2]}\n")});
  return run_program({.arguments = arguments, .environment = {{"CUDACXX", nvcc}}});
}

TEST(FrontendSelection, WithoutNvccNamesTheFeatureAndTheToolkit) {
  const Outcome automatic = run_inline_ptx({}, "/no/nvcc");
  EXPECT_EQ(automatic.status, 2);
  EXPECT_THAT(automatic.err, testing::AllOf(HasSubstr("k.cu:2"), HasSubstr("inline PTX"),
                                            HasSubstr("CUDA Toolkit")));
  const Outcome requested = run_inline_ptx({"--frontend", "ptx"}, "/no/nvcc");
  EXPECT_EQ(requested.status, 2);
  EXPECT_THAT(requested.err, HasSubstr("needs the CUDA Toolkit"));
}

TEST(FrontendSelection, UsesPtxUnlessTheSourceFrontEndIsRequested) {
  if (!has_nvcc()) GTEST_SKIP() << "nvcc is not installed";
  const Outcome automatic = run_inline_ptx({}, "nvcc");
  EXPECT_EQ(automatic.status, 0) << automatic.err;
  EXPECT_EQ(run_inline_ptx({"--frontend", "source"}, "nvcc").status, 2);
  const Outcome refused = run_inline_ptx({"-DTENSOR_CORES"}, "nvcc");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::AllOf(HasSubstr("k.cu:4"), HasSubstr("tensor cores")));
}

TEST(NvccDriver, CachesThePtxAndTheDebugObject) {
  if (!has_nvcc()) GTEST_SKIP() << "nvcc is not installed";
  Unit unit;
  unit.text = kInlinePtxSource;
  unit.kernels.push_back({"run", {}});
  const ptx::NvccOutput output = ptx::compile_with_nvcc(Program(std::move(unit)));
  for (const std::filesystem::path& file : {output.ptx.file, output.debug_object})
    EXPECT_TRUE(std::filesystem::exists(file.parent_path() / "manifest")) << file;
}

}  // namespace
}  // namespace ring::test
