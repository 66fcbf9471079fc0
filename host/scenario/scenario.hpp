// A parsed scenario, before compilation. Paths are absolute. Each `line` is a line of
// `Scenario::file`, or 0 for a generated entry.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <ringsim/host.hpp>
#include <ringsim/host/range.hpp>

#include "host/scenario/value.hpp"

namespace ring {

struct KernelSpec {
  RingKernelConfig config;  // holds the id
  std::string handler;
  std::filesystem::path source;  // the scenario's, unless the kernel names its own
  Value state;
  std::vector<Range> ranges;
  std::vector<std::string> ignore;
  std::vector<ArrayLength> lengths;
  unsigned line = 0;
  unsigned handler_line = 0, source_line = 0, ranges_line = 0, ignore_line = 0, lengths_line = 0;
};

/// At most one of `fill`, `values` and `file` is given.
struct BufferSpec {
  std::string name;
  std::string type;
  std::optional<std::uint64_t> count;
  Value fill;
  Value values;
  std::filesystem::path file;
  unsigned line = 0;
};

/// Sends `messages`, or the contents of `file`, `repeat` times.
struct SendStep {
  std::string to;
  std::vector<Value> messages;  // from bytes: parse_yaml(format_value(type, bytes))
  std::filesystem::path file;
  std::uint64_t repeat = 1;
};

struct ReceiveStep {
  std::string from;
  std::optional<std::uint64_t> count;  // by default, one for each expectation
  Value expect;                        // one for every reply, or a list with one for each
  std::filesystem::path expect_file;
  bool unordered = false;
  double tolerance = 0;
};

struct LaunchStep {
  std::string kernel;
  std::filesystem::path source;
  LaunchShape shape;
  std::vector<Value> args;
  unsigned source_line = 0;
};

struct BufferCheckStep {
  std::string buffer;
  Value equals;  // a list
  std::filesystem::path equals_file;
  std::uint64_t offset = 0;
  double tolerance = 0;
};

struct KernelCheckStep {
  std::string kernel;
  Value state, control, metrics, alerts;
  double tolerance = 0;
};

struct LifecycleStep {
  enum class Change { activate, deactivate, terminate };

  Change change{};
  std::string kernel;
};

struct Step {
  std::variant<SendStep, ReceiveStep, LaunchStep, BufferCheckStep, KernelCheckStep, LifecycleStep>
      action;
  unsigned line = 0;
};

/// Suppresses a finding of `kind` if each location matches one of the finding's sites.
struct Suppression {
  FindingKind kind{};
  std::vector<SourceLine> locations;  // a path suffix, and a line or 0 for any line
  std::string reason;
  unsigned line = 0;
};

struct Scenario {
  std::filesystem::path file;
  std::filesystem::path source;  // may be empty
  unsigned source_line = 0;
  std::vector<std::string> settings;  // NAME=VALUE for each matrix parameter
  std::vector<std::string> defines;   // NAME or NAME=VALUE
  std::vector<std::filesystem::path> include_dirs;
  Frontend frontend = Frontend::automatic;  // from the command line
  std::optional<std::uint64_t> schedules;
  DeviceLimits device;
  std::vector<KernelSpec> kernels;
  std::vector<BufferSpec> buffers;
  std::vector<Step> steps;
  std::vector<Suppression> suppressions;

  SourceLine at(unsigned line) const { return {file, line}; }
};

// These throw Error with the file, line and cause. Each of `settings` is NAME=VALUE for a matrix
// parameter.

/// The settings of each combination of the matrix. Without a matrix there is one, which is empty.
std::vector<std::vector<std::string>> list_matrix_combinations(
    const std::filesystem::path& file, std::span<const std::string> settings = {});
/// For a file with only the key `suppressions`.
Scenario read_suppression_file(const std::filesystem::path& file);
/// `settings` must select a single combination.
Scenario read_scenario(const std::filesystem::path& file,
                       std::span<const std::string> settings = {});
Scenario parse_scenario(std::string_view text, const std::filesystem::path& file,
                        std::span<const std::string> settings = {});

/// YAML that parses to the same scenario when it is saved in `directory`.
std::string format_scenario(const Scenario& scenario, const std::filesystem::path& directory);

}  // namespace ring
