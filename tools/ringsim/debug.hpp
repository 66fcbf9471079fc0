// --debug and --gdb, which run `ringsim FILE.yaml --seed S --trap` under gdb, and --trap itself.
#pragma once

#include <string>
#include <vector>

#include <ringsim/host/explore.hpp>

#include "host/report/report.hpp"
#include "host/scenario/run/plan.hpp"
#include "tools/ringsim/commands.hpp"

namespace ring::tool {

class DebugFlags {
 public:
  using StartFunction = std::function<void(std::vector<std::string> gdb_command)>;

  explicit DebugFlags(CLI::App& app);

  bool traps() const { return traps_; }
  bool uses_gdb() const { return is_interactive_ || !gdb_commands_.empty(); }

  /// With --trap, makes the simulator raise SIGTRAP at each finding that is not suppressed.
  void configure_trap(const Scenario& scenario, ExplorationOptions& options) const;
  /// With --debug or --gdb, replays the report's schedule under gdb, and returns when gdb exits.
  void debug_report(const Plan& plan, const ExplorationOptions& options, Report& report) const;
  /// Whether gdb should get the report's schedule. Adds a note if there is none to debug.
  bool should_debug(const ExplorationOptions& options, Report& report) const;
  /// `start` must run its command on a whole program, and return when gdb exits.
  void debug_program(const StartFunction& start) const;

 private:
  bool is_interactive_ = false, traps_ = false;
  std::vector<std::string> gdb_commands_;
};

}  // namespace ring::tool
