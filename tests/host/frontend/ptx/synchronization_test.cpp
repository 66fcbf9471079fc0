// The primitives that only PTX has, and the values that nvcc's optimizer loads without using.
#include <format>

#include "tests/host/frontend/ptx/ptx_test_support.hpp"

namespace ring::test {
namespace {

using enum FindingKind;

constexpr std::uint64_t kSeedCount = 40;
const std::filesystem::path kSynchronizationFile = kPtxKernelDirectory / "synchronization.ptx";

struct FaultyVariant {
  FindingKind kind;
  std::vector<std::string> line_comments;
  std::string text;  // in the report
};

struct KernelCase {
  std::string name;
  LaunchShape shape;
  std::map<std::size_t, unsigned> expected;  // elements of `out`
  std::vector<FaultyVariant> variants;       // from 1
};

void PrintTo(const KernelCase& entry, std::ostream* out) { *out << entry.name; }

// clang-format off
const KernelCase kKernelCases[] = {
    {"named_barrier", {.block = 96}, {{0, 40}, {33, 1}, {63, 31}}, {
        {data_race, {"stage write", "stage read"}, "stage"},
        {barrier_divergence, {"second arrival"}, "barrier 1"},
        {barrier_divergence, {"producer arrival", "consumer wait"}, "96"},
        {hang, {"consumer wait"}, "Barrier 1 at synchronization.ptx:{} is in phase 0 with 32 of 64 threads"},
        {undefined_behavior, {"producer arrival"}, "barrier number is 16"}}},
    {"mbarrier", {.block = 4}, {{0, 11}, {3, 12}}, {
        {data_race, {"slot write", "slot read"}, "slots"},
        {hang, {"second wait"}, "arrived in the phase before, but not in this one: block 0 thread 2"},
        {uninitialized_read, {"first arrival"}, "ready"},
        {undefined_behavior, {"excess arrival"}, "The arrival count is 5"}}},
    {"async_copy", {.block = 2}, {{0, 2}, {1, 1}}, {
        {data_race, {"second copy", "second read"}, "asynchronous copy"},
        {data_race, {"first copy", "first read"}, "asynchronous copy"},
        {data_race, {"first copy", "source write"}, "asynchronous copy"}}},
    {"bulk_copy", {.block = 4}, {{0, 20}, {3, 23}, {7, 23}}, {
        {data_race, {"generic write", "bulk store"}, "fence.proxy.async"},
        {data_race, {"bulk load", "tile read"}, "asynchronous copy"},
        {hang, {"bulk wait"}, "transaction count is 16"},
        {data_race, {"bulk store", "bulk load"}, "asynchronous copy"}}},
    {"cluster", {.grid = {2, 2}}, {{0, 2}, {1, 3}, {2, 0}, {3, 1}}, {
        {data_race, {"own write", "remote read"}, "index"},
        {out_of_bounds, {"remote read"}, "has exited"},
        {out_of_bounds, {"remote read"}, "The rank is 2"}}},
    {"strong_vector", {.block = 3}, {{1, 1}, {2, 1}}, {}},
    {"speculative_load", {.block = 2}, {{0, 8}, {1, 3}}, {
        {data_race, {"scalar write", "scalar read"}, "scalar"}}},
    {"undefined_value", {}, {{0, 9}}, {
        {uninitialized_read, {"undefined read"}, "words"},
        {uninitialized_read, {"undefined read"}, "words"},
        {uninitialized_read, {"undefined read"}, "words"}}},
    {"faults", {}, {{0, 6}, {1, 2}}, {
        {undefined_behavior, {"division"}, "zero"},
        {out_of_bounds, {"local write"}, "local memory"},
        {misaligned, {"vector write"}, "8"}}},
};
// clang-format on

const GlobalFunction& get_synchronization_kernel(const std::string& name) {
  static const Source source = [] {
    std::vector<std::string> names;
    for (const KernelCase& entry : kKernelCases) names.push_back(entry.name);
    return compile_kernels(kSynchronizationFile, names);
  }();
  return source.kernel(name);
}

bool matches_variant(const Finding& finding, const FaultyVariant& variant) {
  const auto has_line = [&](const std::string& comment) {
    return std::ranges::any_of(finding.sites, [&](const Site& site) {
      return read_source_text(site.where).ends_with("// " + comment);
    });
  };
  const unsigned line = get_headline(finding).line;
  return finding.kind == variant.kind && std::ranges::all_of(variant.line_comments, has_line) &&
         to_text(finding).contains(std::vformat(variant.text, std::make_format_args(line)));
}

class PtxKernel : public testing::TestWithParam<KernelCase> {};

TEST_P(PtxKernel, GivesItsResultAndNoFinding) {
  const KernelCase& entry = GetParam();
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    const auto out = run_variant(get_synchronization_kernel(entry.name), entry.shape, 0, seed);
    for (const auto& [index, value] : entry.expected)
      ASSERT_EQ(out[index], value) << index << ", seed " << seed;
  }
}

TEST_P(PtxKernel, HasEachFaultReportedAtItsLines) {
  const KernelCase& entry = GetParam();
  for (unsigned number = 0; const FaultyVariant& variant : entry.variants) {
    ++number;
    std::string report = "no finding";
    bool is_found = false;
    for (std::uint64_t seed = 0; seed < kSeedCount && !is_found; ++seed) {
      try {
        run_variant(get_synchronization_kernel(entry.name), entry.shape, number, seed);
      } catch (const Failure& failure) {
        report = failure.what();
        for (const Finding& finding : failure.findings())
          is_found |= matches_variant(finding, variant);
      }
    }
    EXPECT_TRUE(is_found) << "variant " << number << ": " << report;
  }
}

INSTANTIATE_TEST_SUITE_P(Synchronization, PtxKernel, testing::ValuesIn(kKernelCases),
                         [](const auto& info) { return info.param.name; });

TEST(PtxCluster, NeedsAGridThatIsAMultipleOfIt) {
  const Error error = capture_error(
      [] { run_variant(get_synchronization_kernel("cluster"), {.grid = {2, 3}}, 0, 0); });
  EXPECT_THAT(error.cause(),
              testing::HasSubstr("2 x 3 x 1 blocks is not a multiple of its cluster of 1 x 2 x 1"));
}

}  // namespace
}  // namespace ring::test
