// The options that choose, shrink, save and draw schedules, for a plain run and for `exec`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/explore/explorer.hpp"
#include "tools/ringsim/commands.hpp"
#include "tools/ringsim/terminal.hpp"

namespace ring::tool {

class SearchFlags {
 public:
  using SearchFunction = std::function<Exploration(const ExplorationOptions&)>;

  explicit SearchFlags(CLI::App& app);

  bool needs_simulator() const;
  ExplorationOptions apply(ExplorationOptions options) const;
  /// Throws Error if a file cannot be written, or is one of `input_files`.
  void check_output_files(const std::vector<std::filesystem::path>& input_files) const;
  /// Calls `search`, and writes the files. `command` and `operands` are the replay command's parts
  /// before and after these flags.
  Report run_search(const SearchFunction& search, ExplorationOptions options,
                    const std::string& command, std::optional<ProgressDisplay>& progress,
                    const std::string& operands = {});

 private:
  bool draws_timeline() const { return !html_file_.empty() || !trace_file_.empty(); }
  void write_timeline(Exploration& exploration);
  std::string format_search_arguments() const;

  std::string strategy_, save_file_, replay_file_, html_file_, trace_file_;
  std::optional<std::uint64_t> preemptions_;
  bool is_exhaustive_ = false, shrinks_ = false, skips_shrinking_ = false;

  bool has_saved_schedule_ = false;
  std::optional<Verdict> drawn_verdict_;
};

}  // namespace ring::tool
