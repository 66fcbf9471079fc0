// `ringsim FILE.yaml...`
#include <format>
#include <limits>
#include <memory>

#include <CLI/CLI.hpp>

#include "host/explore/gpu_run.hpp"
#include "host/explore/seeds.hpp"
#include "host/scenario/run/scenario_workload.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/debug.hpp"
#include "tools/ringsim/options.hpp"
#include "tools/ringsim/search_flags.hpp"

namespace ring::tool {
namespace {

class RunCommand {
 public:
  explicit RunCommand(CLI::App& app)
      : schedule_flags_(app, true),
        source_flags_(app),
        report_flags_(app),
        debug_flags_(app),
        search_flags_(app) {
    app.add_option("FILE", files_, "The scenarios")->type_name("YAML")->required();
    app.add_flag("--replies", shows_replies_, "Print the replies that no step expects");
    app.add_option("--backend", backend_, "Run in the simulator, or once on the GPU")
        ->type_name("BACKEND")
        ->check(CLI::IsMember({"sim", "cuda"}));
  }

  ExitStatus run() {
    const ExplorationOptions options = make_options();
    std::vector<Report> reports;
    const auto add_report = [&](const std::string& file, const SourceFlags& flags, Report report) {
      report.name = file;
      report.settings = flags.get_settings();
      if (report_flags_.is_incremental()) report_flags_.print_reports({&report, 1});
      reports.push_back(std::move(report));
    };
    for (const std::string& file : files_) {
      std::vector<SourceFlags> combinations;
      try {
        if (file.ends_with(".cu"))
          throw Error(std::format(
              "{0} is not a scenario; to check it as a whole program, run: ringsim exec {0}",
              quote_for_shell(file)));
        combinations = source_flags_.expand_matrix(file);
      } catch (const Error& error) {
        add_report(file, source_flags_, {.error = error});
      }
      for (const SourceFlags& flags : combinations)
        add_report(file, flags, run_file(file, flags, options));
    }
    return report_flags_.is_incremental() ? get_exit_status(reports)
                                          : report_flags_.print_reports(reports);
  }

 private:
  ExplorationOptions make_options() const {
    if (backend_ == "cuda" && (search_flags_.needs_simulator() || debug_flags_.uses_gdb())) {
      throw Error(
          "with --backend cuda, schedules cannot be chosen, shrunk, saved, replayed, drawn or "
          "debugged: that needs the simulator");
    }
    return search_flags_.apply(schedule_flags_.make_options());
  }

  Report run_file(const std::string& file, const SourceFlags& source_flags,
                  const ExplorationOptions& options) try {
    if (should_stop(options)) {
      return {.verdict = Verdict::inconclusive,
              .notes = {has_timed_out(options) ? "Timed out before it started."
                                               : "Interrupted before it started."}};
    }
    std::optional<ProgressDisplay> progress(std::in_place, file);
    const Stopwatch stopwatch;
    const Plan plan =
        make_plan(source_flags.load_scenario(file),
                  {.checks = options.simulator.checks, .debug = debug_flags_.traps()});
    const double prepare_seconds = stopwatch.get_seconds();
    search_flags_.check_output_files(plan.get_input_files());

    const std::string command =
        "ringsim " + quote_for_shell(file.starts_with('-') ? "./" + file : file) +
        source_flags.format_arguments() + schedule_flags_.format_arguments();
    const ScenarioWorkload workload(
        plan,
        {.shown_reply_count = shows_replies_ ? std::numeric_limits<std::uint64_t>::max() : 0});
    if (debug_flags_.traps()) progress.reset();  // the debugger owns the terminal
    Report report = backend_ == "cuda" ? run_once_on_gpu(workload, options, command, progress)
                                       : simulate(workload, options, command, progress);
    report.stats.prepare_seconds = prepare_seconds;
    progress.reset();
    debug_flags_.debug_report(plan, options, report);
    return report;
  } catch (const Error& error) {
    return {.error = error};
  }

  static Report run_once_on_gpu(const Workload& workload, const ExplorationOptions& options,
                                const std::string& command,
                                std::optional<ProgressDisplay>& progress) {
    if (progress) progress->set_activity("running on the GPU");
    Report report = make_gpu_report(run_on_gpu(workload, {.summarizes_kernels = true}));
    report.replay_command = command + " --backend cuda";
    if (options.seed || options.schedules)
      report.notes.emplace_back("A GPU picks its own schedule, so the scenario was run once.");
    return report;
  }

  Report simulate(const ScenarioWorkload& workload, ExplorationOptions options,
                  const std::string& command, std::optional<ProgressDisplay>& progress) {
    debug_flags_.configure_trap(workload.get_plan().scenario, options);
    return search_flags_.run_search(std::bind_front(explore_scenario, std::cref(workload)), options,
                                    command, progress);
  }

  ScheduleFlags schedule_flags_;
  SourceFlags source_flags_;
  ReportFlags report_flags_;
  DebugFlags debug_flags_;
  SearchFlags search_flags_;
  std::vector<std::string> files_;
  std::string backend_ = "sim";
  bool shows_replies_ = false;
};

}  // namespace

CommandFunction define_run_command(CLI::App& app) {
  return std::bind_front(&RunCommand::run, std::make_shared<RunCommand>(app));
}

}  // namespace ring::tool
