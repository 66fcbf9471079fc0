// Groups of options that several commands accept. Each group binds its members to an App, so it
// must not move afterwards.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/explore.hpp>

#include "host/report/report.hpp"
#include "host/scenario/scenario.hpp"
#include "tools/ringsim/commands.hpp"

namespace CLI {
class Option;
}

namespace ring::tool {

/// CLI11's own conversion would wrap -1 around, read 010 as 8 and reject 1e6.
CLI::Option* add_integer_option(CLI::App& app, const std::string& names,
                                std::optional<std::uint64_t>& target, const std::string& help,
                                std::uint64_t min = 0,
                                std::uint64_t max = std::numeric_limits<std::uint64_t>::max());

/// Throws Error unless `text` is a number in [0, max].
double parse_nonnegative_number(std::string_view option_name, const std::string& text, double max);

/// -D, -I, --set and --frontend.
class SourceFlags {
 public:
  explicit SourceFlags(CLI::App& app);

  /// The flags for each combination of the matrix in `file`.
  std::vector<SourceFlags> expand_matrix(const std::string& file) const;
  const std::vector<std::string>& get_settings() const { return settings_; }
  /// Reads a scenario and applies the flags. A -D replaces the scenario's define of that name.
  Scenario load_scenario(const std::string& file) const;
  BuildOptions make_build_options() const {
    return {.defines = defines_,
            .include_dirs = {include_directories_.begin(), include_directories_.end()}};
  }
  /// The flags as shell text, each after a space.
  std::string format_arguments() const;

 private:
  std::vector<std::string> defines_, include_directories_, settings_;
  std::string frontend_ = "auto";
};

/// --seed, --schedules, --max-steps, --no-checks and --timeout; optionally --jobs and --shard.
class ScheduleFlags {
 public:
  ScheduleFlags(CLI::App& app, bool is_parallel);

  /// Also starts the timeout.
  ExplorationOptions make_options() const;
  /// The flags that a replay needs besides the seed, each after a space.
  std::string format_arguments() const;

 private:
  std::optional<std::uint64_t> seed_, schedules_, jobs_, max_steps_;
  std::string shard_, timeout_;
  bool no_checks_ = false;
};

/// --format and --stats.
class ReportFlags {
 public:
  explicit ReportFlags(CLI::App& app);

  /// Whether the format prints each scenario's report separately.
  bool is_incremental() const;
  /// Writes the reports to standard output and their errors to standard error.
  ExitStatus print_reports(std::span<const Report> reports) const;

 private:
  std::string format_name_ = "text";
  bool shows_stats_ = false;
};

ExitStatus get_exit_status(std::span<const Report> reports);

/// Writes to standard output. Throws Error if that fails, as on a full disk.
void print_output(std::string_view text);
void print_error(const Error& error);

}  // namespace ring::tool
