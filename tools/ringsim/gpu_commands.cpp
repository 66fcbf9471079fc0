// `ringsim diff`, `ringsim record` and `ringsim emit-cuda`
#include <cmath>
#include <format>
#include <memory>

#include <CLI/CLI.hpp>

#include "host/scenario/fuzz/fuzz_target.hpp"
#include "host/scenario/gpu/cuda_export.hpp"
#include "host/scenario/gpu/diff.hpp"
#include "host/scenario/gpu/recording.hpp"
#include "host/system/output_file.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/options.hpp"
#include "tools/ringsim/terminal.hpp"

namespace ring::tool {
namespace {

/// The scenario of `diff` and `record`, optionally with generated messages.
class InputFlags {
 public:
  explicit InputFlags(CLI::App& app) : source_flags_(app) {
    app.add_option("FILE", file_, "The scenario")->type_name("YAML")->required();
    add_integer_option(app, "--random", random_count_,
                       "Send N generated messages instead of the scenario's", 1, kMaxRandomCount);
    add_integer_option(app, "--message-seed", message_seed_, "Generate those messages from seed S")
        ->type_name("S");
  }

  const std::string& get_file() const { return file_; }

  Plan load_plan(const BuildOptions& options = {}) const {
    if (message_seed_ && !random_count_) throw Error("--message-seed needs --random");
    return make_plan(source_flags_.load_scenario(file_), options);
  }

  Plan apply_random_messages(const Plan& plan) const {
    return random_count_ ? make_random_plan(plan, *random_count_, message_seed_.value_or(0)) : plan;
  }

  /// `arguments` are the command's own, each after a space.
  void label_report(Report& report, std::string_view command, std::string arguments) const {
    if (random_count_) arguments += std::format(" --random {}", *random_count_);
    if (message_seed_) arguments += std::format(" --message-seed {}", *message_seed_);
    report.name = file_;
    report.replay_command = std::format("ringsim {} {}{}{}", command, quote_for_shell(file_),
                                        source_flags_.format_arguments(), arguments);
  }

 private:
  static constexpr std::uint64_t kMaxRandomCount = 10'000'000;

  SourceFlags source_flags_;
  std::string file_;
  std::optional<std::uint64_t> random_count_, message_seed_;
};

class DiffCommand {
 public:
  explicit DiffCommand(CLI::App& app)
      : input_flags_(app), schedule_flags_(app, false), report_flags_(app) {
    app.add_option("--against", recording_file_, "Use a recording instead of a GPU")
        ->type_name("RECORDING");
    app.add_option("--tolerance", tolerance_, "The minimum tolerance for floating-point values")
        ->type_name("X");
    app.get_option("--seed")->description("Start from schedule S");
  }

  ExitStatus run() const {
    const ExplorationOptions options = schedule_flags_.make_options();
    Report report = compare_runs(options);
    std::string arguments;
    if (!recording_file_.empty()) arguments += " --against " + quote_for_shell(recording_file_);
    if (!tolerance_.empty()) arguments += " --tolerance " + quote_for_shell(tolerance_);
    if (options.schedules) arguments += std::format(" --schedules {}", *options.schedules);
    // A finding of the simulator carries its own seed.
    if (options.seed && !report.findings.empty() && !report.findings.front().seed)
      arguments += std::format(" --seed {}", *options.seed);
    input_flags_.label_report(report, "diff", arguments + schedule_flags_.format_arguments());
    return report_flags_.print_reports({&report, 1});
  }

 private:
  Report compare_runs(ExplorationOptions options) const {
    const double min_tolerance =
        tolerance_.empty() ? 0 : parse_nonnegative_number("--tolerance", tolerance_, HUGE_VAL);
    ProgressDisplay progress(input_flags_.get_file());
    options.on_progress = progress.get_callback();
    const Plan original_plan = input_flags_.load_plan({.checks = options.simulator.checks});
    const Plan plan = input_flags_.apply_random_messages(original_plan);
    progress.set_activity(recording_file_.empty() ? "running on the GPU" : "reading the recording");
    const GpuRun gpu_run =
        recording_file_.empty() ? record_on_gpu(plan) : read_recording(plan, recording_file_);
    const ScopedInterruptHandler interrupt_handler;
    return diff_scenario(plan, gpu_run, get_tolerances(original_plan, min_tolerance), options);
  }

  InputFlags input_flags_;
  ScheduleFlags schedule_flags_;
  ReportFlags report_flags_;
  std::string recording_file_, tolerance_;
};

class RecordCommand {
 public:
  explicit RecordCommand(CLI::App& app) : input_flags_(app), report_flags_(app) {
    app.add_option("-o,--output", output_file_, "The file to write")
        ->type_name("RECORDING")
        ->required();
  }

  ExitStatus run() const {
    if (output_file_.empty()) throw Error("-o is empty, and must be a file name");
    Report report = write_recording();
    input_flags_.label_report(report, "record", " -o " + quote_for_shell(output_file_));
    return report_flags_.print_reports({&report, 1});
  }

 private:
  Report write_recording() const {
    ProgressDisplay progress(input_flags_.get_file());
    const Plan plan = input_flags_.apply_random_messages(input_flags_.load_plan());
    check_output_file(output_file_, plan.get_input_files());
    progress.set_activity("running on the GPU");
    const GpuRun gpu_run = record_on_gpu(plan);
    Report report = make_gpu_report(gpu_run);
    if (report.verdict == Verdict::pass) {
      write_output_file(output_file_, format_recording(plan, gpu_run));
      report.notes.push_back(std::format("Recorded in {}.", output_file_));
    } else {
      report.notes.emplace_back("Nothing was recorded.");
    }
    return report;
  }

  InputFlags input_flags_;
  ReportFlags report_flags_;
  std::string output_file_;
};

std::string escape_for_make(const std::string& path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

class EmitCommand {
 public:
  explicit EmitCommand(CLI::App& app) : source_flags_(app) {
    app.add_option("FILE", file_, "The scenario")->type_name("YAML")->required();
    app.add_option("--source", source_file_, "Only the kernels from this source file")
        ->type_name("FILE");
    app.add_option("-o,--output", output_file_, "Write to FILE instead of standard output")
        ->type_name("FILE");
    app.add_option("--depfile", dependency_file_, "Write a make rule with the inputs of -o")
        ->type_name("FILE")
        ->needs("--output");
  }

  ExitStatus run() const {
    const Plan plan = make_plan(source_flags_.load_scenario(file_));
    const std::vector<std::filesystem::path> input_files = plan.get_input_files();
    for (const std::string& file : {output_file_, dependency_file_})
      check_output_file(file, input_files);
    const std::string text = export_cuda(plan, source_file_);
    if (output_file_.empty()) {
      print_output(text);
    } else {
      write_output_file(output_file_, text);
    }
    if (!dependency_file_.empty()) {
      std::string rule = escape_for_make(output_file_) + ':';
      for (const std::filesystem::path& file : input_files) rule += ' ' + escape_for_make(file);
      write_output_file(dependency_file_, rule + '\n');
    }
    return ExitStatus::passed;
  }

 private:
  SourceFlags source_flags_;
  std::string file_, source_file_, output_file_, dependency_file_;
};

}  // namespace

CommandFunction define_diff_command(CLI::App& app) {
  return std::bind_front(&DiffCommand::run, std::make_shared<DiffCommand>(app));
}

CommandFunction define_record_command(CLI::App& app) {
  return std::bind_front(&RecordCommand::run, std::make_shared<RecordCommand>(app));
}

CommandFunction define_emit_command(CLI::App& app) {
  return std::bind_front(&EmitCommand::run, std::make_shared<EmitCommand>(app));
}

}  // namespace ring::tool
