// The checkers must see each access of the source, at its line, and no other access, at any
// optimization level.
#include <algorithm>
#include <set>

#include "host/device/backend.hpp"
#include "tests/host/frontend/compiler_fixture.hpp"

namespace ring::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kSource = R"(#include <algorithm>
struct Partial { int set, unset; char rest; };
struct Pair { short first, second; };
struct Triple { float x, y, z; };
__device__ int zero, sink;
__attribute__((noinline)) __device__ Triple broadcast(float a) { return {a, a, a}; }
__attribute__((noinline)) __device__ float sum(Triple t) { return t.x + t.y + t.z; }
__device__ int omits_return(int x) { if (x) return 1; }

__global__ void copies_partial_struct() {
  __shared__ Partial from, to;
  from.set = 1;
  __syncthreads();
  Partial local = from;
  if (zero) local.unset = 2;
  ++local.set;
  to = local;
}
__global__ void selects_one_load() {
  __shared__ int values[2];
  values[0] = 1;
  __syncthreads();
  sink = zero ? values[1] : values[0];
}
__global__ void writes_in_all_forms() {
  __shared__ Pair pair;
  __shared__ Triple triples[3];
  __shared__ unsigned char bytes[24];
  pair = Pair{1, static_cast<short>(zero)};
  triples[zero] = broadcast(zero);
  __syncthreads();
  std::copy(triples, triples + 1, triples + 1);
  __builtin_memcpy(&triples[2], &triples[0], sizeof(Triple));
  std::fill(bytes, bytes + 24, static_cast<unsigned char>(1));
  __syncthreads();
  sink = pair.second + triples[0].y + triples[1].y + triples[2].y + bytes[20];
}
__global__ void stores_on_two_lines() {
  if (threadIdx.x == 0)
    sink = 1;
  else
    sink = 2;
}
__global__ void passes_by_value() {
  static __device__ Triple triple;
  if (threadIdx.x == 0) triple.z = 1;
  if (threadIdx.x == 1) sink = sum(triple);
}
__global__ void calls_without_return() { sink = omits_return(zero); }
)";

class Instrumentation : public WithEachCompiler {
 protected:
  /// The kind of each finding, followed by its lines in ascending order.
  std::vector<std::string> get_findings(const std::string& kernel, unsigned threads = 1) {
    const auto& kernels = program_->get_unit().kernels;
    const auto entry = std::find_if(kernels.begin(), kernels.end(),
                                    [&](const Named& name) { return name.expression == kernel; });
    const auto backend = make_simulator_backend({});
    std::vector<std::string> found;
    try {
      backend->load_program(program_);
      backend->join(backend->launch(
          {program_, static_cast<std::size_t>(entry - kernels.begin()), kernel, {1, threads}}));
    } catch (const Failure& failure) {
      for (const Finding& finding : failure.findings()) {
        std::set<unsigned> lines;
        for (const Site& site : finding.sites) lines.insert(site.where.line);
        found.emplace_back(name_of(finding.kind));
        for (const unsigned line : lines) found.push_back(std::to_string(line));
      }
    }
    return found;
  }

  std::shared_ptr<const Program> program_ =
      std::make_shared<Program>(Unit{format_include_line(directory_.write("source.cu", kSource)),
                                     {{"copies_partial_struct"},
                                      {"selects_one_load"},
                                      {"writes_in_all_forms"},
                                      {"stores_on_two_lines"},
                                      {"passes_by_value"},
                                      {"calls_without_return"}}});
};
RINGSIM_WITH_EACH_COMPILER(Instrumentation);

TEST_P(Instrumentation, PreservesSourceAccesses) {
  EXPECT_THAT(get_findings("copies_partial_struct"), IsEmpty());
  EXPECT_THAT(get_findings("selects_one_load"), IsEmpty());
  EXPECT_THAT(get_findings("writes_in_all_forms"), IsEmpty());
  EXPECT_THAT(get_findings("stores_on_two_lines", 2), ElementsAre("data-race", "40", "42"));
  EXPECT_THAT(get_findings("passes_by_value", 2), ElementsAre("data-race", "46", "47"));
  EXPECT_THAT(get_findings("calls_without_return"), ElementsAre("undefined-behavior", "8"));
}

}  // namespace
}  // namespace ring::test
