#include "tools/ringsim/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <format>
#include <print>

#include <CLI/CLI.hpp>

#include "host/report/format.hpp"
#include "host/scenario/number.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/terminal.hpp"

namespace ring::tool {
namespace {

constexpr std::uint64_t kMaxJobCount = 1024;
constexpr double kMaxTimeoutSeconds = 1e8;

std::string_view get_macro_name(std::string_view define) {
  return define.substr(0, define.find('='));
}

SeedShard parse_shard(const std::string& text) {
  SeedShard shard;
  const char* end = text.data() + text.size();
  const auto index = std::from_chars(text.data(), end, shard.index);
  if (index.ec == std::errc() && *index.ptr == '/') {
    const auto count = std::from_chars(index.ptr + 1, end, shard.count);
    const bool is_complete = count.ec == std::errc() && count.ptr == end;
    if (is_complete && shard.count > 0 && shard.index <= shard.count) return shard;
  }
  throw Error(std::format(
      "--shard takes I/N, with I from 1 to N or from 0 to N-1, such as 2/8, not {}", quote(text)));
}

bool should_use_color() {
  const char* no_color = std::getenv("NO_COLOR");
  return is_capable_terminal(STDOUT_FILENO) && (no_color == nullptr || *no_color == '\0');
}

}  // namespace

CLI::Option* add_integer_option(CLI::App& app, const std::string& names,
                                std::optional<std::uint64_t>& target, const std::string& help,
                                std::uint64_t min, std::uint64_t max) {
  const auto store = [&target, names, min, max](const std::string& text) {
    const Number number = parse_number(text).value_or(-1);
    if (!is_integer(number) || number < min || number > max) {
      throw Error(std::format("{} takes an integer from {} to {}, not {}",
                              names.substr(names.find("--")), min, max, quote(text)));
    }
    target = static_cast<std::uint64_t>(number);
  };
  return app.add_option_function<std::string>(names, store, help)->type_name("N");
}

double parse_nonnegative_number(std::string_view option_name, const std::string& text, double max) {
  const Number number = parse_number(text).value_or(-1);
  if (number >= 0 && number <= max) return static_cast<double>(number);
  throw Error(std::format("{} takes a number from 0 to {}, not {}", option_name, max, quote(text)));
}

SourceFlags::SourceFlags(CLI::App& app) {
  app.add_option("-D", defines_, "Define a macro for the compiler")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  app.add_option("-I", include_directories_, "Search DIR for headers")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option("--set", settings_, "Select one value of a matrix parameter")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--frontend", frontend_,
                 "Compile device code with the host compiler, or with nvcc through PTX")
      ->check(CLI::IsMember({"auto", "source", "ptx"}));
}

std::vector<SourceFlags> SourceFlags::expand_matrix(const std::string& file) const {
  std::vector<SourceFlags> combinations;
  for (std::vector<std::string>& settings : list_matrix_combinations(file, settings_))
    combinations.emplace_back(*this).settings_ = std::move(settings);
  return combinations;
}

Scenario SourceFlags::load_scenario(const std::string& file) const {
  Scenario scenario = read_scenario(file, settings_);
  for (const std::string& define : defines_) {
    std::erase_if(scenario.defines, [&](const std::string& other) {
      return get_macro_name(other) == get_macro_name(define);
    });
    scenario.defines.push_back(define);
  }
  if (frontend_ != "auto")
    scenario.frontend = frontend_ == "ptx" ? Frontend::ptx : Frontend::source;
  auto position = scenario.include_dirs.begin();
  for (const std::string& directory : include_directories_)
    position = scenario.include_dirs.insert(position, std::filesystem::absolute(directory)) + 1;
  return scenario;
}

std::string SourceFlags::format_arguments() const {
  std::string text;
  for (const std::string& define : defines_) text += " -D " + quote_for_shell(define);
  for (const std::string& directory : include_directories_)
    text += " -I " + quote_for_shell(directory);
  for (const std::string& setting : settings_) text += " --set " + quote_for_shell(setting);
  return frontend_ == "auto" ? text : text + " --frontend " + frontend_;
}

ScheduleFlags::ScheduleFlags(CLI::App& app, bool is_parallel) {
  add_integer_option(app, "--seed", seed_,
                     "Run exactly schedule S; with --schedules, start from it")
      ->type_name("S");
  add_integer_option(app, "--schedules", schedules_, "Run N schedules, without a work budget", 1);
  if (is_parallel) {
    add_integer_option(app, "-j,--jobs", jobs_, "Use N processes; 0 is one for each core", 0,
                       kMaxJobCount);
    app.add_option("--shard", shard_, "Run one machine's share of the schedules")->type_name("I/N");
  }
  add_integer_option(app, "--max-steps", max_steps_, "End a schedule as inconclusive after N steps",
                     1);
  app.add_option("--timeout", timeout_, "End the run after this time, and report what it covered")
      ->type_name("SECONDS");
  app.add_flag("--no-checks", no_checks_, "Disable the memory checkers, for speed");
}

ExplorationOptions ScheduleFlags::make_options() const {
  ExplorationOptions options{
      .seed = seed_,
      .schedules = schedules_,
      .jobs = static_cast<unsigned>(jobs_.value_or(1)),
      .simulator = {
          .checks = !no_checks_, .max_steps = max_steps_.value_or(0), .stop = &get_stop_flag()}};
  if (!shard_.empty()) options.shard = parse_shard(shard_);
  if (!timeout_.empty()) {
    options.deadline =
        start_timeout(parse_nonnegative_number("--timeout", timeout_, kMaxTimeoutSeconds));
  }
  return options;
}

std::string ScheduleFlags::format_arguments() const {
  return (max_steps_ ? std::format(" --max-steps {}", *max_steps_) : "") +
         (no_checks_ ? " --no-checks" : "");
}

ReportFlags::ReportFlags(CLI::App& app) {
  std::vector<std::string> format_names;
  for (const ReportFormat& format : get_report_formats()) format_names.emplace_back(format.name);
  app.add_option("--format", format_name_, "The format of the report")
      ->type_name("FORMAT")
      ->check(CLI::IsMember(format_names));
  app.add_flag("--stats", shows_stats_, "Add timings and counts to the report");
}

bool ReportFlags::is_incremental() const { return get_report_format(format_name_).is_incremental; }

ExitStatus ReportFlags::print_reports(std::span<const Report> reports) const {
  for (const Report& report : reports) {
    if (!report.error) continue;
    print_error(*report.error);
    if (!report.settings.empty()) std::println(stderr, "  in {}", format_display_name(report));
  }
  print_output(get_report_format(format_name_)
                   .format(reports, {.color = should_use_color(), .stats = shows_stats_}));
  return get_exit_status(reports);
}

ExitStatus get_exit_status(std::span<const Report> reports) {
  for (const Report& report : reports) {
    if (report.error) return ExitStatus::bad_input;
  }
  const Verdict verdict = get_worst_verdict(reports);
  if (verdict == Verdict::pass) return ExitStatus::passed;
  return verdict == Verdict::fail ? ExitStatus::finding : ExitStatus::inconclusive;
}

void print_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error(std::format("cannot write to standard output: {}", std::strerror(errno)));
}

void print_error(const Error& error) {
  std::println(stderr, "{}{}", error.where().file.empty() ? "ringsim: " : "", error.what());
}

}  // namespace ring::tool
