// Every nvcc build must reject a type whose layout differs from the simulator's.
#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "tests/cuda/needs.hpp"
#include "tests/cuda/program.hpp"

namespace ring::test {
namespace {

using ::testing::HasSubstr;

class LayoutAssertions : public NeedsNvcc {
 protected:
  static void build_image_with(const std::string& define) {
    const Source source({.file = beside("layouts.hpp"),
                         .handlers = {{{"handle"}, RingKernelConfig("first")},
                                      {{"reply_with_local_type"}, RingKernelConfig("second")}},
                         .options = {.defines = {define}}});
    hardware::build_image(*source.program(), "sm_75");
  }

  std::filesystem::path emit_scenario() const {
    const auto scenario = directory_.write(
        "a.yaml", "source: " + std::filesystem::absolute("tests/cuda/layouts.hpp").string() + R"(
buffers: {elements: {type: Element, count: 1}, rows: {type: f32, count: 3}}
kernels: [{id: first, handler: handle}, {id: second, handler: reply_with_local_type}]
steps: [launch: {kernel: consume<3>, grid: 1, block: 1, args: [rows, {}, elements]}]
)");
    const Outcome emitted = ringsim({"emit-cuda", scenario});
    EXPECT_EQ(emitted.status, 0) << emitted.err;
    return directory_.write("a.cu", emitted.out);
  }

  TemporaryDirectory directory_;
};

TEST_F(LayoutAssertions, TheBackendRejectsADifferentFieldOrder) {
  EXPECT_THAT(capture_error([] { build_image_with("DIFFERENCE=1"); }).what(),
              HasSubstr("Point::x has offset 0 and size 4 in the simulator, but not with nvcc"));
}

TEST_F(LayoutAssertions, EmittedCodeAcceptsEqualLayoutsAndRejectsEachDifference) {
  const auto file = emit_scenario();
  const auto compile_with = [&](unsigned difference) {
    return run_nvcc(
        {"-ptx", file, "-o", directory_ / "a.ptx", "-DDIFFERENCE=" + std::to_string(difference)});
  };
  EXPECT_EQ(compile_with(0).err, "");
  const char* const messages[] = {"Point::y has offset 4",
                                  "Request has size 48 and alignment 8",
                                  "Reply::tag has offset 0 and size 1",
                                  "Node::value has offset 8 and size 1",
                                  "Element has size 2",
                                  "Argument has size 4"};
  for (unsigned index = 0; index < std::size(messages); ++index) {
    const Outcome built = compile_with(index + 1);
    EXPECT_NE(built.status, 0);
    EXPECT_THAT(built.err, HasSubstr(messages[index]));
  }
}

}  // namespace
}  // namespace ring::test
