#include "tools/ringsim/debug.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <format>
#include <print>

#include <CLI/CLI.hpp>

#include <ringsim/host/observer.hpp>

#include "host/scenario/run/scenario_workload.hpp"
#include "host/scenario/run/suppression.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"
#include "tools/ringsim/terminal.hpp"

namespace ring::tool {
namespace {

constexpr std::string_view kGdbScript =
#include "tools/ringsim/gdb_script.inc"
    ;

constexpr const char* kPrintHintCommand =
    R"(echo \n`ring threads` lists the simulated threads, and `ring thread ID` selects one.\n)"
    R"(`run` replays the same schedule, with any breakpoints that you have set.\n)";

class SuppressionFilter final : public sim::Observer {
 public:
  explicit SuppressionFilter(const Scenario& scenario) : scenario_(scenario) {}

  void on_event(const sim::Event&, const sim::Symbolizer&) override {}
  bool on_finding(const Finding& finding) override {
    return match_suppressions(scenario_, finding).none();
  }

 private:
  const Scenario& scenario_;
};

/// Optimization can change the poll count at which a thread parks, and thus the schedule. If the
/// report's seed passes without optimization, returns the next seed that fails.
std::uint64_t find_unoptimized_seed(const Plan& plan, ExplorationOptions options,
                                    const Report& report) {
  const std::uint64_t seed = report.seed.value_or(0);
  if (report.verdict != Verdict::fail || options.exhaustive || !options.replay.empty()) return seed;
  BuildOptions build_options = plan.options;
  build_options.debug = true;
  const Plan unoptimized_plan = make_plan(plan.scenario, build_options);
  options.seed = seed;
  options.shard = {};
  options.schedules = std::max(ScheduleBudget().max_schedule_count, 4 * report.schedule_count);
  options.shrink = Shrinking::none;
  const ScopedInterruptHandler interrupt_handler;
  const Report unoptimized = explore(ScenarioWorkload(unoptimized_plan), options).report;
  if (unoptimized.verdict != Verdict::fail) {
    std::println(stderr, "Without optimization, none of {} from seed {} fails.",
                 format_count(unoptimized.schedule_count, "schedule"), seed);
    return seed;
  }
  const std::uint64_t failing_seed = unoptimized.seed.value_or(seed);
  if (failing_seed != seed) {
    std::println(stderr, "Without optimization, seed {} passes, so gdb gets seed {}, which fails.",
                 seed, failing_seed);
  }
  return failing_seed;
}

void run_in_foreground(std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ))
    throw Error(std::format("cannot start {}: {}", arguments[0], std::strerror(error)));
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

/// Calls `start` with a command of gdb that lacks only the program. With `commands`, gdb runs them
/// at the first stop and exits; otherwise it is interactive.
void run_under_gdb(const std::string& setup_command, const std::vector<std::string>& commands,
                   const DebugFlags::StartFunction& start) {
  const FileDescriptor script(memfd_create("ringsim.gdb", 0));
  if (write(script.get(), kGdbScript.data(), kGdbScript.size()) != std::ssize(kGdbScript))
    throw Error(std::format("cannot write the gdb script: {}", std::strerror(errno)));
  setenv("SHELL", "/bin/sh", 1);  // gdb splits the arguments with this shell

  std::vector<std::string> arguments{"gdb", "-q", "-x",
                                     std::format("/proc/self/fd/{}", script.get())};
  const auto add_command = [&](const std::string& command) {
    arguments.insert(arguments.end(), {"-ex", command});
  };
  add_command("set confirm off");
  add_command(setup_command);
  add_command("run");
  for (const std::string& command : commands) add_command(command);
  if (commands.empty()) {
    add_command(kPrintHintCommand);
  } else {
    arguments.emplace_back("-batch");
  }
  const auto previous_handler = std::signal(SIGINT, [](int) {});  // gdb handles Ctrl-C
  start(std::move(arguments));
  std::signal(SIGINT, previous_handler);
}

}  // namespace

DebugFlags::DebugFlags(CLI::App& app) {
  app.add_flag("--debug", is_interactive_,
               "Replay the seed unoptimized under gdb, and stop at the finding");
  app.add_option("--gdb", gdb_commands_,
                 "Like --debug, but run this gdb command at the finding, and quit")
      ->type_name("COMMAND")
      ->allow_extra_args(false);
  app.add_flag("--trap", traps_,
               "Run unoptimized and raise SIGTRAP at a finding, for another debugger");
}

void DebugFlags::configure_trap(const Scenario& scenario, ExplorationOptions& options) const {
  if (!traps_) return;
  options.jobs = 1;
  options.simulator.trap_on_finding = true;
  if (!scenario.suppressions.empty())
    options.simulator.observer = std::make_shared<SuppressionFilter>(scenario);
}

bool DebugFlags::should_debug(const ExplorationOptions& options, Report& report) const {
  if (!uses_gdb() || get_stop_flag()) return false;
  if (report.verdict != Verdict::pass || options.seed) return true;
  report.notes.emplace_back("Nothing failed. To debug a schedule that passes, give its --seed.");
  return false;
}

void DebugFlags::debug_program(const StartFunction& start) const {
  run_under_gdb("set print thread-events off", gdb_commands_, start);
}

void DebugFlags::debug_report(const Plan& plan, const ExplorationOptions& options,
                              Report& report) const {
  if (!should_debug(options, report)) return;
  const std::uint64_t seed = find_unoptimized_seed(plan, options, report);
  if (get_stop_flag()) return;
  const std::string arguments = report.replay_command.substr(report.replay_command.find(' ') + 1);
  run_under_gdb(std::format("set args {} --seed {} --trap", arguments, seed), gdb_commands_,
                [](std::vector<std::string> command) {
                  command.push_back(std::filesystem::read_symlink("/proc/self/exe"));
                  run_in_foreground(std::move(command));
                });
}

}  // namespace ring::tool
