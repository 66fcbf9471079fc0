// `ringsim exec FILE.cu... [-- ARGUMENT...]` and `ringsim exec PROGRAM [-- ARGUMENT...]`
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <iostream>
#include <iterator>
#include <memory>

#include <CLI/CLI.hpp>

#include "host/explore/seeds.hpp"
#include "host/runtime/program_workload.hpp"
#include "host/runtime/toolchain.hpp"
#include "host/scenario/run/suppression.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/debug.hpp"
#include "tools/ringsim/options.hpp"
#include "tools/ringsim/search_flags.hpp"

namespace ring::tool {
namespace {

constexpr std::uint64_t kMaxMultiprocessorCount = 1024;

bool is_source_file(const std::string& file) {
  return std::ranges::contains(std::array{".cu", ".cpp", ".cc", ".cxx", ".c"},
                               std::filesystem::path(file).extension());
}

std::string format_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += ' ' + quote_for_shell(word);
  return text;
}

class ExecCommand {
 public:
  explicit ExecCommand(CLI::App& app)
      : schedule_flags_(app, true),
        source_flags_(app),
        report_flags_(app),
        debug_flags_(app),
        search_flags_(app) {
    app.add_option("FILE", files_, "The sources, or a program that was built with ringsim-nvcc")
        ->required();
    app.add_option("--suppressions", suppression_file_, "A YAML file with a list of `suppressions`")
        ->type_name("FILE");
    add_integer_option(app, "--multiprocessors", multiprocessor_count_,
                       "The device's number of multiprocessors; an H100 has 132", 1,
                       kMaxMultiprocessorCount);
    app.add_flag("--allow-unchecked", allows_unchecked_code_,
                 "Accept host code that ringsim-nvcc did not compile");
    for (const char* name : {"--exhaustive", "--preemptions", "--trap", "--set"})
      app.remove_option(app.get_option(name));
    app.footer("The arguments after -- go to the program.");
  }

  ExitStatus run(const std::vector<std::string>& program_arguments) {
    arguments_ = program_arguments;
    Report report;
    try {
      report = check_program();
    } catch (const Error& error) {
      report.error = error;
    }
    report.name = files_[0];
    return report_flags_.print_reports({&report, 1});
  }

 private:
  BuiltProgram get_program(bool is_debug) const {
    BuildOptions options = source_flags_.make_build_options();
    options.debug = is_debug;
    if (std::ranges::all_of(files_, is_source_file))
      return build_program({files_.begin(), files_.end()}, options);
    if (files_.size() > 1)
      throw Error("exec takes source files, or one program; put the program's arguments after --");
    if (!source_flags_.format_arguments().empty())
      throw Error(std::format("-D and -I need source files, and {} is not one", files_[0]));
    const std::filesystem::path executable = std::filesystem::absolute(files_[0]);
    return {executable, {executable}};
  }

  std::string format_command() const {
    std::string command = "ringsim exec" + format_words(files_) + source_flags_.format_arguments() +
                          schedule_flags_.format_arguments();
    if (!suppression_file_.empty())
      command += " --suppressions " + quote_for_shell(suppression_file_);
    if (multiprocessor_count_)
      command += std::format(" --multiprocessors {}", *multiprocessor_count_);
    return allows_unchecked_code_ ? command + " --allow-unchecked" : command;
  }

  Report check_program() {
    ExplorationOptions options = search_flags_.apply(schedule_flags_.make_options());
    if (multiprocessor_count_) options.simulator.limits.multiprocessors = *multiprocessor_count_;
    if (debug_flags_.uses_gdb() && !(options.replay.empty() && options.strategy.empty()))
      throw Error("with exec, --debug and --gdb cannot be combined with --replay or --strategy");
    const Scenario suppressions =
        suppression_file_.empty() ? Scenario() : read_suppression_file(suppression_file_);
    std::optional<ProgressDisplay> progress(std::in_place, files_[0]);
    const Stopwatch stopwatch;
    const BuiltProgram program = get_program(false);
    search_flags_.check_output_files(program.inputs);
    const ProgramInspection inspection = inspect_program(program.executable, files_[0]);

    ProgramOptions program_options{
        .name = files_[0],
        .invocation = {program.executable,
                       {is_source_file(files_[0])
                            ? std::filesystem::path(files_[0]).replace_extension().native()
                            : files_[0]}},
        .allows_unchecked_code = allows_unchecked_code_,
        .remove_suppressed = [&](std::vector<Finding>& findings) {
          return remove_suppressed(suppressions, findings);
        }};
    program_options.invocation.arguments.append_range(arguments_);
    if (inspection.reads_standard_input && isatty(STDIN_FILENO) == 0)
      program_options.invocation.input.assign(std::istreambuf_iterator<char>(std::cin), {});
    const ProgramWorkload workload(program_options, inspection);
    const double prepare_seconds = stopwatch.get_seconds();

    const auto search = [&](const ExplorationOptions& search_options) {
      Exploration exploration = explore(workload, search_options);
      if (search_options.simulator.checks) warn_of_unused_suppressions(suppressions, exploration);
      return exploration;
    };
    Report report =
        search_flags_.run_search(search, options, format_command(), progress,
                                 arguments_.empty() ? "" : " --" + format_words(arguments_));
    report.stats.prepare_seconds = prepare_seconds;
    if (!inspection.unchecked_sources.empty())
      report.notes.push_back(std::format("The host code of {} was not checked.",
                                         join(inspection.unchecked_sources, ", ")));
    progress.reset();
    if (debug_flags_.should_debug(options, report)) {
      options.simulator.seed = report.seed.value_or(0);
      program_options.invocation.executable = get_program(true).executable;
      const ProgramWorkload unoptimized(
          program_options, inspect_program(program_options.invocation.executable, files_[0]));
      debug_flags_.debug_program(
          std::bind_front(&ProgramWorkload::debug_seed, &unoptimized, options.simulator));
    }
    return report;
  }

  ScheduleFlags schedule_flags_;
  SourceFlags source_flags_;
  ReportFlags report_flags_;
  DebugFlags debug_flags_;
  SearchFlags search_flags_;
  std::vector<std::string> files_, arguments_;
  std::string suppression_file_;
  std::optional<std::uint64_t> multiprocessor_count_;
  bool allows_unchecked_code_ = false;
};

}  // namespace

CommandFunction define_exec_command(CLI::App& app,
                                    const std::vector<std::string>& program_arguments) {
  return std::bind_front(&ExecCommand::run, std::make_shared<ExecCommand>(app),
                         std::cref(program_arguments));
}

}  // namespace ring::tool
