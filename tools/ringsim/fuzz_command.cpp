// `ringsim fuzz FILE.yaml`
#include <memory>

#include <CLI/CLI.hpp>

#include "host/explore/seeds.hpp"
#include "host/scenario/fuzz/fuzzer.hpp"
#include "host/system/output_file.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/options.hpp"
#include "tools/ringsim/terminal.hpp"

namespace ring::tool {
namespace {

class FuzzCommand {
 public:
  explicit FuzzCommand(CLI::App& app)
      : schedule_flags_(app, true), source_flags_(app), report_flags_(app) {
    app.add_option("FILE", file_, "The scenario")->type_name("YAML")->required();
    app.add_option("-o,--output", output_file_, "Save the shrunk case as a scenario")
        ->type_name("FILE");
    add_integer_option(app, "--max-messages", max_message_count_,
                       "The maximum number of messages in one case", 1, kMaxMessageLimit);
    app.get_option("--seed")->description("Generate another series of cases");
    app.get_option("--schedules")->description("Run N cases, each on its own schedule");
  }

  ExitStatus run() const {
    const Report report = run_fuzzer();
    return report_flags_.print_reports({&report, 1});
  }

 private:
  static constexpr std::uint64_t kMaxMessageLimit = 100'000;

  Report run_fuzzer() const {
    ExplorationOptions options = schedule_flags_.make_options();
    ProgressDisplay progress(file_);
    options.on_progress = progress.get_callback();
    const Stopwatch stopwatch;
    const Plan plan =
        make_plan(source_flags_.load_scenario(file_), {.checks = options.simulator.checks});
    const double prepare_seconds = stopwatch.get_seconds();
    check_output_file(output_file_, plan.get_input_files());

    FuzzOptions fuzz_options{.output_file = output_file_,
                             .replay_command = "ringsim " + quote_for_shell(output_file_) +
                                               schedule_flags_.format_arguments()};
    if (max_message_count_) fuzz_options.max_message_count = *max_message_count_;
    const ScopedInterruptHandler interrupt_handler;
    Report report = fuzz_scenario(plan, options, fuzz_options);
    report.name = file_;
    report.stats.prepare_seconds = prepare_seconds;
    return report;
  }

  ScheduleFlags schedule_flags_;
  SourceFlags source_flags_;
  ReportFlags report_flags_;
  std::string file_, output_file_;
  std::optional<std::uint64_t> max_message_count_;
};

}  // namespace

CommandFunction define_fuzz_command(CLI::App& app) {
  return std::bind_front(&FuzzCommand::run, std::make_shared<FuzzCommand>(app));
}

}  // namespace ring::tool
