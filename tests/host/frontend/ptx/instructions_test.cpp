// The results of single instructions. The expected values are model-labelled, from the PTX ISA.
#include <format>

#include "tests/host/frontend/ptx/ptx_test_support.hpp"

namespace ring::test {
namespace {

/// The inputs are in %h1 to %h3 (16 bits), %r1 to %r3 and %d1 to %d3. The result is in %h0, %r0,
/// %d0 or %p0.
struct InstructionCase {
  std::string_view code;
  std::uint64_t a, b, c, expected;
};

constexpr std::uint64_t kOne = 0x3f800000, kNan = 0x7fffffff, kAllOnes = ~0ULL;

// clang-format off
constexpr InstructionCase kInstructionCases[] = {
    {"add.s16 %h0, %h1, %h2", 0xffff, 2, 0, 1},
    {"add.sat.s32 %r0, %r1, %r2", 0x7fffffff, 1, 0, 0x7fffffff},
    {"sub.sat.s32 %r0, %r1, %r2", 0x80000000, 1, 0, 0x80000000},
    {"add.u16x2 %r0, %r1, %r2", 0x0001ffff, 0x00010001, 0, 0x00020000},
    {"mul.lo.u16 %h0, %h1, %h2", 0xffff, 0xffff, 0, 1},
    {"mul.hi.s16 %h0, %h1, %h2", 0x8000, 2, 0, 0xffff},
    {"mul.hi.u32 %r0, %r1, %r2", 0xffffffff, 0xffffffff, 0, 0xfffffffe},
    {"mul.hi.s64 %d0, %d1, %d2", kAllOnes, 5, 0, kAllOnes},
    {"mul.wide.s32 %d0, %r1, %r2", 0xffffffff, 2, 0, kAllOnes - 1},
    {"mul.wide.s32 %d0, %r1, -4", 3, 0, 0, kAllOnes - 11},
    {"mul.wide.u32 %d0, %r1, -1", 2, 0, 0, 0x1fffffffe},
    {"mul.wide.s16 %r0, %h1, %h2", 0xffff, 3, 0, 0xfffffffd},
    {"mad.wide.u32 %d0, %r1, %r2, %d3", 0xffffffff, 2, 2, 0x200000000},
    {"mul24.hi.s32 %r0, %r1, %r2", 0x00800000, 2, 0, 0xffffff00},
    {"mad24.lo.u32 %r0, %r1, %r2, %r3", 0xff000003, 5, 1, 16},
    {"sad.s32 %r0, %r1, %r2, %r3", 0xffffffff, 4, 10, 15},
    {"div.s32 %r0, %r1, %r2", 0xfffffff9, 2, 0, 0xfffffffd},
    {"div.s32 %r0, %r1, %r2", 0x80000000, 0xffffffff, 0, 0x80000000},
    {"rem.s64 %d0, %d1, %d2", kAllOnes - 6, 4, 0, kAllOnes - 2},
    {"abs.s16 %h0, %h1", 0xfffb, 0, 0, 5},
    {"min.s16x2 %r0, %r1, %r2", 0xffff0005, 0x00010003, 0, 0xffff0003},
    {"min.relu.s32 %r0, %r1, %r2", 0xffffffff, 3, 0, 0},
    {"dp4a.s32.u32 %r0, %r1, %r2, %r3", 0xff020304, 0x80010101, 200, 81},
    {"dp2a.hi.u32.s32 %r0, %r1, %r2, %r3", 0x00020003, 0xff050000, 1, 14},
    {"add.cc.u32 %r4, %r1, %r2; addc.u32 %r0, 0, %r3", 0xffffffff, 1, 7, 8},
    {"sub.cc.u64 %d4, %d1, %d2; subc.u64 %d0, %d3, 1", 1, 2, 7, 5},
    {"mad.lo.cc.u32 %r4, %r1, %r2, %r3; madc.hi.u32 %r0, %r1, %r2, 0", 0xffffffff, 2, 2, 2},

    {"cnot.b32 %r0, %r1", 0, 0, 0, 1},
    {"lop3.b32 %r0, %r1, %r2, %r3, 0xca", 0xf0, 0xcc, 0xaa, 0xca},
    {"shl.b32 %r0, %r1, %r2", 1, 32, 0, 0},
    {"shr.s32 %r0, %r1, %r2", 0x80000000, 40, 0, 0xffffffff},
    {"shr.u16 %h0, %h1, %r2", 0x8000, 15, 0, 1},
    {"shf.l.wrap.b32 %r0, %r1, %r2, %r3", 0x80000000, 1, 33, 3},
    {"shf.r.clamp.b32 %r0, %r1, %r2, %r3", 5, 9, 40, 9},
    {"clz.b32 %r0, %r1", 0, 0, 0, 32},
    {"brev.b32 %r0, %r1", 1, 0, 0, 0x80000000},
    {"bfind.s32 %r0, %r1", 0xfffffff0, 0, 0, 3},
    {"bfind.shiftamt.u64 %r0, %d1", 4, 0, 0, 61},
    {"bfe.s32 %r0, %r1, %r2, %r3", 0x80, 4, 4, 0xfffffff8},
    {"bfe.s32 %r0, %r1, %r2, %r3", 0x80000000, 30, 8, 0xfffffffe},
    {"bfe.u64 %d0, %d1, %r2, %r3", kAllOnes, 60, 0, 0},
    {"bfi.b32 %r0, %r1, %r2, %r3, 8", 0xff, 1, 28, 0xf0000001},
    {"bmsk.wrap.b32 %r0, %r1, %r2", 33, 2, 0, 6},
    {"bmsk.clamp.b32 %r0, %r1, %r2", 4, 40, 0, 0xfffffff0},
    {"szext.clamp.s32 %r0, %r1, %r2", 0x1f, 5, 0, 0xffffffff},
    {"prmt.b32 %r0, %r1, %r2, %r3", 0x00008011, 0x44, 0x4910, 0x44ff8011},
    {"prmt.b32.f4e %r0, %r1, %r2, %r3", 0x03020100, 0x07060504, 1, 0x04030201},
    {"prmt.b32.b4e %r0, %r1, %r2, %r3", 0x03020100, 0x07060504, 0, 0x05060700},
    {"prmt.b32.ecl %r0, %r1, %r2, %r3", 0x03020100, 0x07060504, 1, 0x03020101},
    {"vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, %r3", 0x01ff0203, 0x02000201, 10, 268},
    {"vadd2.s32.s32.s32.sat %r0, %r1, %r2, %r3", 0x7fff8000, 0x0001ffff, 0, 0x7fff8000},
    {"mov.b64 %d0, {%r1, %r2}", 1, 2, 0, 0x200000001},
    {"mov.b32 {_, %h0}, %r1", 0x12345678, 0, 0, 0x1234},
    {"mov.u32 %r0, (1 << 4) + 010 * 0b11", 0, 0, 0, 40},

    {"setp.lt.s32 %p0, %r1, %r2", 0xffffffff, 0, 0, 1},
    {"setp.hi.u32 %p0, %r1, %r2", 0xffffffff, 0, 0, 1},
    {"setp.ne.f32 %p0, %r1, %r2", kNan, kOne, 0, 0},
    {"setp.neu.f32 %p0, %r1, %r2", kNan, kOne, 0, 1},
    {"setp.eq.ftz.f32 %p0, %r1, %r2", 1, 0, 0, 1},
    {"setp.eq.u32 %p1, %r3, 0; setp.gt.and.u32 %p2|%p0, %r1, %r2, !%p1", 1, 2, 1, 1},
    {"setp.lt.f16x2 %p1|%p0, %r1, %r2", 0x00003c00, 0x3c000000, 0, 1},
    {"set.lt.f32.s32 %r0, %r1, %r2", 1, 2, 0, kOne},
    {"set.eq.u32.f16x2 %r0, %r1, %r2", 0x3c000000, 0x3c003c00, 0, 0xffff0000},
    {"slct.u32.f32 %r0, %r1, %r2, %r3", 1, 2, 0x80000000, 1},

    {"add.rp.f32 %r0, %r1, %r2", kOne, 1, 0, kOne + 1},
    {"sub.rm.f32 %r0, %r1, %r2", kOne, 1, 0, kOne - 1},
    {"add.f32 %r0, %r1, 0.5", kOne, 0, 0, 0x3fc00000},
    {"add.sat.f32 %r0, %r1, %r2", kNan, kOne, 0, 0},
    {"mul.ftz.f32 %r0, %r1, %r2", 0x80800000, 0x3f000000, 0, 0x80000000},
    {"mul.f32 %r0, %r1, %r2", 0x7f800000, 0, 0, kNan},
    {"fma.rn.f32 %r0, %r1, %r1, %r3", kOne + 1, 0, 0xbf800002, 0x28800000},
    {"div.rz.f64 %d0, %d1, %d2", 0x3ff0000000000000, 0x4024000000000000, 0, 0x3fb9999999999999},
    {"sqrt.rp.f32 %r0, %r1", 0x40000000, 0, 0, 0x3fb504f4},
    {"ex2.approx.f32 %r0, %r1", 0x40400000, 0, 0, 0x41000000},
    {"min.f32 %r0, %r1, %r2", 0, 0x80000000, 0, 0x80000000},
    {"max.f32 %r0, %r1, %r2", kNan, kOne, 0, kOne},
    {"max.NaN.f32 %r0, %r1, %r2", kNan, kOne, 0, kNan},
    {"min.xorsign.abs.f32 %r0, %r1, %r2", 0xc0000000, kOne, 0, 0xbf800000},
    {"copysign.f32 %r0, %r1, %r2", 0x80000000, kOne, 0, 0xbf800000},
    {"testp.subnormal.f32 %p0, %r1", 1, 0, 0, 1},
    {"add.f16 %h0, %h1, %h2", 0x3c00, 0x1000, 0, 0x3c00},
    // 1.5 * (1 + 2^-7) is a tie, which an addend of -2^-126 decides.
    {"fma.rn.bf16x2 %r0, %r1, %r2, %r3", 0x3fc0, 0x3f81, 0x8080, 0x3fc1},
    {"fma.rn.relu.f16x2 %r0, %r1, %r2, %r3", 0xc0004000, 0x40004000, 0x3c003c00, 0x00004500},
    {"mul.bf16 %h0, %h1, %h2", 0x4040, 0x4040, 0, 0x4110},
    {"neg.bf16x2 %r0, %r1", 0x3f80bf80, 0, 0, 0xbf803f80},

    {"cvt.s32.s8 %r0, %r1", 0x180, 0, 0, 0xffffff80},
    {"cvt.sat.u8.s32 %r0, %r1", 300, 0, 0, 255},
    {"cvt.sat.s32.u64 %r0, %d1", kAllOnes, 0, 0, 0x7fffffff},
    {"cvt.rni.s32.f32 %r0, %r1", 0x40200000, 0, 0, 2},
    {"cvt.rmi.s32.f32 %r0, %r1", 0xbf000000, 0, 0, 0xffffffff},
    {"cvt.rzi.u16.f32 %h0, %r1", 0x4f000000, 0, 0, 0xffff},
    {"cvt.rzi.s32.f16 %r0, %h1", 0x7fff, 0, 0, 0},
    {"cvt.rz.f32.u32 %r0, %r1", 0xffffffff, 0, 0, 0x4f7fffff},
    {"cvt.rn.bf16.u64 %h0, %d1", 0x8080000000000001, 0, 0, 0x5f01},
    {"cvt.rpi.f32.f32 %r0, %r1", 0x3f000000, 0, 0, kOne},
    {"cvt.rm.f32.f64 %r0, %d1", 0x3fb999999999999a, 0, 0, 0x3dcccccc},
    {"cvt.rz.f16.f32 %h0, %r1", 0x7f000000, 0, 0, 0x7bff},
    {"cvt.f32.bf16 %r0, %h1", 0x3fc0, 0, 0, 0x3fc00000},
    {"cvt.rn.f16x2.f32 %r0, %r1, %r2", kOne, 0x40000000, 0, 0x3c004000},
    {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r1, %r2", 0x47000000, kOne, 0, 0x7e38},
    {"cvt.rn.satfinite.e5m2x2.f32 %h0, %r1, %r2", 0xff800000, kNan, 0, 0xfb7f},
    {"cvt.rn.f16x2.e4m3x2 %r0, %h1", 0x7e01, 0, 0, 0x5f001800},
    {"cvt.rna.tf32.f32 %r0, %r1", kOne + 0x1000, 0, 0, kOne + 0x2000},
    {"cvt.pack.sat.s16.s32 %r0, %r1, %r2", 100000, 0xffffffff, 0, 0x7fffffff},

    {"st.global.u64 [%out], %d1; ld.global.s8 %r0, [%out+1]", 0x8000, 0, 0, 0xffffff80},
    {"st.u64 [%out], %d1; atom.inc.u32 %r4, [%out], %r2; ld.u32 %r0, [%out]", 5, 5, 0, 0},
    {"st.u64 [%out], %d1; red.global.min.s32 [%out], %r2; ld.u32 %r0, [%out]", 5, 0xffffffff, 0, 0xffffffff},
    {"st.u64 [%out], %d1; red.add.noftz.f16x2 [%out], %r2; ld.u32 %r0, [%out]", 0x3c004000, 0x3c003c00, 0, 0x40004200},
    {"st.u64 [%out], %d1; red.global.v2.f32.add [%out], {%r2, %r2}; ld.u64 %d0, [%out]", kOne, kOne, 0, 0x3f80000040000000},
    {"st.relaxed.gpu.v2.u32 [%out], {%r1, %r2}; ld.acquire.sys.v2.u32 {%r4, %r0}, [%out]", 1, 2, 0, 2},
    {"{ .reg .b128 x, y; st.v2.u64 [%out], {%d1, %d2}; mov.b128 x, {%d1, %d2}; mov.b128 y, {%d3, %d3};"
     " atom.cas.b128 x, [%out], x, y; ld.u64 %d0, [%out+8]; }", 1, 2, 3, 3},
    {"{ t: .branchtargets x, y; brx.idx %r1, t; x: add.u32 %r0, %r0, 1; y: add.u32 %r0, %r0, 2; }", 1, 0, 0, 2},
    {"elect.sync %r4|%p0, 1", 0, 0, 0, 1},
};
// clang-format on

std::string generate_instruction_kernel() {
  std::string text = R"(.version 8.3
.target sm_90
.address_size 64
.visible .entry run_cases(.param .u64 .ptr .align 16 inputs, .param .u64 .ptr .align 16 results) {
.reg .b16 %h<5>; .reg .b32 %r<5>; .reg .b64 %d<5>; .reg .pred %p<3>; .reg .b64 %in, %out;
ld.param.u64 %in, [inputs]; ld.param.u64 %out, [results];
)";
  for (const InstructionCase& entry : kInstructionCases) {
    for (int i = 1; i <= 3; ++i) {
      text += std::format(
          "ld.volatile.u64 %d{0}, [%in+{1}]; cvt.u32.u64 %r{0}, %d{0}; cvt.u16.u64 %h{0}, %d{0};\n",
          i, 8 * (i - 1));
    }
    text += std::format(
        "mov.b16 %h0, 0; mov.b32 %r0, 0; mov.b64 %d0, 0; mov.pred %p0, 0;\n{}{}\n"
        "cvt.u64.u16 %d1, %h0; cvt.u64.u32 %d2, %r0; selp.b64 %d3, 1, %d0, %p0;\n"
        "or.b64 %d1, %d1, %d2; or.b64 %d1, %d1, %d3; st.u64 [%out], %d1;\n"
        "add.u64 %in, %in, 24; add.u64 %out, %out, 16;\n",
        entry.code, entry.code.starts_with('{') ? "" : ";");
  }
  return text + "ret;\n}\n";
}

void expect_instruction_results(Device device) {
  const TemporaryDirectory directory;
  const Source source =
      compile_kernels(directory.write("cases.ptx", generate_instruction_kernel()), {"run_cases"});
  std::vector<std::uint64_t> inputs;
  for (const InstructionCase& entry : kInstructionCases)
    inputs.insert(inputs.end(), {entry.a, entry.b, entry.c});
  const auto results =
      device.allocate<std::uint64_t>(2 * std::size(kInstructionCases), {.zeroed = true});
  device.launch(source.kernel("run_cases"), {}, device.upload(inputs), results);
  const std::vector<std::uint64_t> actual = results.read();
  for (std::size_t i = 0; const InstructionCase& entry : kInstructionCases)
    EXPECT_EQ(std::format("{:#x}", actual[2 * i++]), std::format("{:#x}", entry.expected))
        << entry.code;
}

TEST(PtxInstructions, GiveTheSpecifiedResultsInTheSimulator) {
  expect_instruction_results(simulator());
}

TEST(PtxInstructions, GiveTheSameResultsOnAGpu) {
  try {
    expect_instruction_results(gpu());
  } catch (const NoGpu& error) {
    GTEST_SKIP() << error.what();
  }
}

}  // namespace
}  // namespace ring::test
