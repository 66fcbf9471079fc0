#include "tests/sim/kernel_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include <gmock/gmock.h>

namespace ring::test {

std::string Outcome::format_report() const {
  std::string text = inconclusive ? to_text(*inconclusive) : "";
  for (const Finding& finding : record.findings) text += to_text(finding);
  return text;
}

KernelFile::KernelFile(const std::string& name) {
  const auto path = std::filesystem::absolute("tests/sim/kernels/" + name);
  constexpr std::string_view kKernel = "__global__ void ";
  Unit unit{format_include_line(path)};
  std::ifstream file(path);
  unsigned number = 0;
  for (std::string line; ++number, std::getline(file, line);) {
    if (line.starts_with(kKernel)) {
      unit.kernels.push_back({line.substr(kKernel.size(), line.find('(') - kKernel.size())});
      marked_lines_.emplace_back();
    }
    if (line.ends_with("// here")) marked_lines_.back().push_back(number);
  }
  program_ = std::make_shared<Program>(std::move(unit));
}

std::size_t KernelFile::get_kernel_index(const std::string& kernel) const {
  const auto& kernels = program_->get_unit().kernels;
  return std::ranges::find(kernels, kernel, &Named::expression) - kernels.begin();
}

Launch KernelFile::make_launch(const std::string& kernel, LaunchShape shape, Address out) const {
  const auto bytes = std::as_bytes(std::span(&out, 1));
  return {program_, get_kernel_index(kernel), kernel, shape, {{bytes.begin(), bytes.end()}}};
}

Outcome KernelFile::run(const std::string& kernel, LaunchShape shape,
                        SimulatorOptions options) const {
  options.keep_going = true;
  const auto backend = make_simulator_backend(options);
  const auto word =
      std::make_shared<Type>(Type{Type::Kind::unsigned_integer, "u32", sizeof(unsigned)});
  const Address out = backend->allocate(
      {"out", kWordCount * sizeof(unsigned), Allocation::MemoryKind::device, true, word});
  Outcome outcome{std::vector<unsigned>(kWordCount)};
  try {
    backend->join(backend->launch(make_launch(kernel, shape, out)));
    backend->read(out, std::as_writable_bytes(std::span(outcome.out)));
  } catch (const Inconclusive& limit) {
    outcome.inconclusive = limit.findings().front();
  } catch (const Failure& failure) {
    EXPECT_FALSE(failure.findings().empty());
  }
  outcome.record = backend->record();
  return outcome;
}

void KernelFile::expect_clean(const std::string& kernel, LaunchShape shape, unsigned seed_count,
                              const std::vector<unsigned>& expected_prefix, bool checks) const {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Outcome outcome = run(kernel, shape, {.seed = seed, .checks = checks});
    ASSERT_EQ(outcome.format_report(), "") << kernel << ", seed " << seed;
    outcome.out.resize(expected_prefix.size());
    ASSERT_EQ(outcome.out, expected_prefix) << kernel << ", seed " << seed;
  }
}

void KernelFile::expect_finding(const std::string& kernel, LaunchShape shape, FindingKind kind,
                                const std::string& expected_text, bool checks) const {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Outcome outcome = run(kernel, shape, {.seed = seed, .checks = checks});
    ASSERT_FALSE(outcome.inconclusive) << kernel << ": " << outcome.format_report();
    if (outcome.record.findings.empty()) continue;
    const Finding& finding = outcome.record.findings.front();
    std::set<unsigned> lines;
    for (const Site& site : finding.sites) lines.insert(site.where.line);
    EXPECT_EQ(name_of(finding.kind), name_of(kind)) << outcome.format_report();
    EXPECT_THAT(lines, testing::ElementsAreArray(marked_lines_.at(get_kernel_index(kernel))))
        << outcome.format_report();
    EXPECT_THAT(to_text(finding), testing::HasSubstr(expected_text));
    return;
  }
  ADD_FAILURE() << "nothing was found in " << kernel;
}

}  // namespace ring::test
