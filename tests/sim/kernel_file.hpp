// Runs the kernels of a file in tests/sim/kernels directly on the simulator's Backend.
//
// Every kernel takes a pointer to zeroed words. The comment "// here" marks each line that a
// finding must name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/device/backend.hpp"
#include "host/frontend/program.hpp"

namespace ring::test {

struct Outcome {
  std::vector<unsigned> out;
  RunRecord record;
  std::optional<Finding> inconclusive;

  std::string format_report() const;
};

class KernelFile {
 public:
  static constexpr unsigned kWordCount = 1024;

  explicit KernelFile(const std::string& name);

  Launch make_launch(const std::string& kernel, LaunchShape shape, Address out) const;
  Outcome run(const std::string& kernel, LaunchShape shape, SimulatorOptions options = {}) const;

  void expect_clean(const std::string& kernel, LaunchShape shape, unsigned seed_count = 50,
                    const std::vector<unsigned>& expected_prefix = {}, bool checks = true) const;
  /// The first failing seed must find `kind` at the marked lines, with `expected_text`.
  void expect_finding(const std::string& kernel, LaunchShape shape, FindingKind kind,
                      const std::string& expected_text, bool checks = true) const;

 private:
  std::size_t get_kernel_index(const std::string& kernel) const;

  std::shared_ptr<Program> program_;
  std::vector<std::vector<unsigned>> marked_lines_;
};

}  // namespace ring::test
