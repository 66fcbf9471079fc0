// What `emit-cuda` prints, as nvcc builds it.
#include <gmock/gmock.h>

#include "tests/cuda/needs.hpp"
#include "tests/cuda/program.hpp"

namespace ring::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

std::filesystem::path emit(const TemporaryDirectory& directory, const std::string& scenario) {
  const Outcome emitted = ringsim({"emit-cuda", scenario});
  EXPECT_EQ(emitted.status, 0) << emitted.err;
  return directory.write("adder.cu", emitted.out);
}

/// Warnings fail the test.
void expect_nvcc_to_build(std::vector<std::string> arguments) {
  const Outcome built = run_nvcc(std::move(arguments));
  EXPECT_EQ(built.status, 0);
  EXPECT_EQ(built.out + built.err, "");
}

class EmittedScenario : public NeedsNvcc, public ::testing::WithParamInterface<std::string> {};

TEST_P(EmittedScenario, BuildsForTuringAndHopperWithNoWarnings) {
  const TemporaryDirectory directory;
  expect_nvcc_to_build({"-fatbin", emit(directory, GetParam()), "-o", directory / "kernels.fatbin",
                        "-gencode", "arch=compute_75,code=sm_75", "-gencode",
                        "arch=compute_90,code=sm_90"});
}

INSTANTIATE_TEST_SUITE_P(Applications, EmittedScenario,
                         ::testing::ValuesIn(list_files({"scenarios"})), get_stem);

using Emitted = NeedsNvcc;

TEST_F(Emitted, BarriersShufflesAndFencesAreNativeInstructions) {
  const TemporaryDirectory directory;
  const auto source = std::filesystem::absolute("tests/cuda/primitives.hpp");
  const auto scenario =
      directory.write("a.yaml", "source: " + source.string() +
                                    "\nkernels: [{id: a, handler: primitives}]\nsteps: []\n");
  expect_nvcc_to_build(
      {"-ptx", "-arch=sm_75", emit(directory, scenario), "-o", directory / "a.ptx"});
  const std::string ptx = read_file(directory / "a.ptx").value_or("");
  const auto extract_code = [&](const std::string& name) {
    const std::size_t begin = ptx.find('\n', ptx.find("// begin " + name + " "));
    return ptx.substr(begin, ptx.find("// end " + name + " ", begin) - begin);
  };
  const std::pair<const char*, const char*> expected[] = {
      {"sync_threads", R"(bar(rier)?\.sync\s+0)"},
      {"sync_warp", R"(bar\.warp\.sync)"},
      {"fence_block", R"((membar|fence\.sc)\.cta)"},
      {"fence_device", R"(membar\.gl|fence\.sc\.gpu)"},
      {"fence_system", R"((membar|fence\.sc)\.sys)"},
      {"scoped_block", R"((membar|fence\.sc)\.cta)"},
      {"scoped_device", R"(membar\.gl|fence\.sc\.gpu)"},
      {"scoped_system", R"((membar|fence\.sc)\.sys)"},
      {"shuffle", R"(shfl\.sync\.idx)"},
      {"shuffle_down", R"(shfl\.sync\.down)"},
      {"shuffle_up", R"(shfl\.sync\.up)"},
      {"shuffle_xor", R"(shfl\.sync\.bfly)"},
      {"ballot", R"(vote\.sync\.ballot)"},
      {"all", R"(vote\.sync\.all)"},
      {"any", R"(vote\.sync\.any)"},
      {"atomic_add", R"(atom\.add\.release\.gpu)"},
  };
  for (const auto& [name, instruction] : expected) {
    EXPECT_THAT(extract_code(name), ContainsRegex(instruction)) << name;
  }
  EXPECT_THAT(extract_code("fence_thread"), Not(ContainsRegex(R"(membar|fence\.)")));
  EXPECT_THAT(extract_code("fence_block") + extract_code("scoped_block"),
              Not(ContainsRegex(R"(\.(gl|gpu|sys))")));
  EXPECT_THAT(extract_code("fence_device") + extract_code("scoped_device"), Not(HasSubstr(".sys")));
}

std::filesystem::path build_shipped(const TemporaryDirectory& directory,
                                    const std::string& architecture) {
  emit(directory, "scenarios/add_up.yaml");
  expect_nvcc_to_build({"tests/cuda/shipped.cu", "-arch=" + architecture,
                        "-I" + directory.path().string(), "-o", directory / "shipped"});
  return directory / "shipped";
}

TEST_F(Emitted, LinksIntoAProgramWithNoRingsimLibrary) {
  const TemporaryDirectory directory;
  const Outcome needed = run_program({{"readelf", "-d", build_shipped(directory, "sm_90")}});
  EXPECT_THAT(needed.out, HasSubstr("libc.so"));
  EXPECT_THAT(needed.out, Not(HasSubstr("libringsim")));
}

using GpuShipped = NeedsGpu;

TEST_F(GpuShipped, ProgramGetsEveryReply) {
  const TemporaryDirectory directory;
  const Outcome ran = run_program({{build_shipped(directory, hardware::find_gpu().architecture)}});
  EXPECT_EQ(ran.out + ran.err, "30100\n");
  EXPECT_EQ(ran.status, 0);
}

TEST_F(GpuShipped, StopDrainsAPipelineWhoseReceiversWereAddedFirst) {
  const TemporaryDirectory directory;
  emit(directory, "scenarios/pipeline.yaml");
  const auto source = directory.write("main.cu", R"(#include "adder.cu"
int main() {
  using namespace pipeline;
  ring::standalone::Rings rings;
  const auto alert = rings.add<Window, Alarm>(describe_ring_kernel_alert(), Watch{80, {}});
  rings.add<Readings>(describe_ring_kernel_aggregate());
  const auto filter = rings.add<Readings>(describe_ring_kernel_filter());
  rings.start();
  for (int i = 0; i < 500; ++i) {
    const int value = i % 2 == 0 ? 90 : 10;
    filter.send(Readings{1, 8, {value, value, value, value, value, value, value, value}});
  }
  rings.stop();
  int alarm_count = 0;
  while (alert.try_receive()) ++alarm_count;
  std::printf("%d", alarm_count);
})");
  expect_nvcc_to_build({source, "-arch=native", "-o", directory / "shipped"});
  const Outcome ran = run_program({{directory / "shipped"}});
  EXPECT_EQ(ran.out + ran.err, "500");
}

TEST(EmitCuda, EmitsDefinesAndTemplateInstancesAndNeedsNoToolkit) {
  const TemporaryDirectory directory;
  directory.write("a.cu", "template <int N> __global__ void put(int* out) { *out = N * SCALE; }\n");
  const auto scenario = directory.write("a.yaml", R"(source: a.cu
buffers: {out: {type: i32, count: 1}}
steps: [launch: {kernel: put<4>, grid: 1, block: 1, args: [out]}]
)");
  const Outcome emitted = ringsim({"emit-cuda", scenario, "-DSCALE=3"}, {{"CUDACXX", "absent"}});
  EXPECT_THAT(emitted.out, HasSubstr("#define SCALE 3\n"));
  EXPECT_THAT(emitted.out, HasSubstr("= put<4>;"));
}

}  // namespace
}  // namespace ring::test
