#include "tools/ringsim/search_flags.hpp"

#include <format>

#include <CLI/CLI.hpp>

#include <ringsim/host/search.hpp>

#include "host/report/timeline/timeline.hpp"
#include "host/system/output_file.hpp"
#include "host/system/wording.hpp"
#include "tools/ringsim/options.hpp"

namespace ring::tool {

SearchFlags::SearchFlags(CLI::App& app) {
  app.add_option("--strategy", strategy_, "The strategy that derives a schedule from a seed")
      ->type_name("NAME")
      ->check(CLI::IsMember(get_strategy_names()));
  app.add_flag("--exhaustive", is_exhaustive_, "Run every schedule of a small scenario");
  add_integer_option(app, "--preemptions", preemptions_,
                     "With --exhaustive, only the schedules with at most N");
  app.add_flag("--shrink", shrinks_, "Shrink a failing schedule, even a long one");
  app.add_flag("--no-shrink", skips_shrinking_, "Do not shrink a failing schedule")
      ->excludes("--shrink");
  const auto add_file_option = [&](const char* name, std::string& file, const char* help) {
    app.add_option(name, file, help)->type_name("FILE");
  };
  add_file_option("--save-schedule", save_file_, "Save the shrunk schedule of a failure");
  add_file_option("--replay", replay_file_, "Run a saved schedule");
  add_file_option("--html", html_file_, "Draw the failing schedule, or else the first");
  add_file_option("--trace", trace_file_, "Write that schedule as a trace for Perfetto");
}

bool SearchFlags::needs_simulator() const {
  return !format_search_arguments().empty() || preemptions_ || shrinks_ || !save_file_.empty() ||
         draws_timeline();
}

ExplorationOptions SearchFlags::apply(ExplorationOptions options) const {
  for (const std::string& file : {html_file_, trace_file_}) {
    // `ringsim --html *.yaml` would otherwise overwrite the first scenario.
    if (file.ends_with(".yaml") || file.ends_with(".yml"))
      throw Error("--html and --trace take the file to write, not the scenario " + file);
  }
  options.strategy = strategy_;
  options.exhaustive = is_exhaustive_;
  options.preemptions = preemptions_;
  if (shrinks_) options.shrink = Shrinking::full;
  if (skips_shrinking_) options.shrink = Shrinking::none;
  options.replay = replay_file_;
  return options;
}

void SearchFlags::check_output_files(const std::vector<std::filesystem::path>& input_files) const {
  for (const std::string& output_file : {save_file_, html_file_, trace_file_})
    check_output_file(output_file, input_files);
}

Report SearchFlags::run_search(const SearchFunction& search, ExplorationOptions options,
                               const std::string& command, std::optional<ProgressDisplay>& progress,
                               const std::string& operands) {
  const ScopedInterruptHandler interrupt_handler;
  if (progress) options.on_progress = progress->get_callback();
  if (!has_saved_schedule_) options.save_schedule = save_file_;
  Exploration exploration = search(options);

  Report& report = exploration.report;
  report.replay_command = command + format_search_arguments();
  report.replay_operands = operands;
  if (is_exhaustive_ && options.schedules)
    report.replay_command += std::format(" --schedules {}", *options.schedules);
  if (exploration.has_saved_schedule) {
    has_saved_schedule_ = true;
    report.notes.push_back(std::format("Saved the schedule. Replay: {} --replay {}{}", command,
                                       quote_for_shell(save_file_), operands));
  } else if (has_saved_schedule_ && report.verdict == Verdict::fail) {
    report.notes.emplace_back("This schedule was not saved: the file holds an earlier failure's.");
  }
  if (draws_timeline()) {
    if (progress) progress->set_activity("recording the timeline");
    write_timeline(exploration);
  }
  return std::move(report);
}

/// With several scenarios, the files show the first one that has the worst verdict.
void SearchFlags::write_timeline(Exploration& exploration) {
  Report& report = exploration.report;
  if (get_stop_flag() || !report.seed) {
    report.notes.emplace_back("No timeline was written, because no schedule could be replayed.");
    return;
  }
  if (drawn_verdict_ && report.verdict <= *drawn_verdict_) return;
  drawn_verdict_ = report.verdict;
  const Timeline timeline = record_timeline(report, exploration.replay);
  for (const auto& [file, format] :
       {std::pair(html_file_, &format_html), std::pair(trace_file_, &format_trace)}) {
    if (file.empty()) continue;
    write_output_file(file, format(timeline, report));
    report.notes.push_back(std::format("Wrote the timeline of seed {} to {}.", *report.seed, file));
  }
  report.notes.append_range(timeline.omissions);
}

std::string SearchFlags::format_search_arguments() const {
  if (!strategy_.empty()) return " --strategy " + strategy_;
  if (!replay_file_.empty()) return " --replay " + quote_for_shell(replay_file_);
  if (!is_exhaustive_) return {};
  return " --exhaustive" + (preemptions_ ? std::format(" --preemptions {}", *preemptions_) : "");
}

}  // namespace ring::tool
