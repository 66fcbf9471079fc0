// How many schedules each strategy needs to find a bug that only some schedules show.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <set>

#include <ringsim/host/search.hpp>

#include "tools/bench/measure.hpp"
#include "tools/bench/sections.hpp"
#include "tools/bench/table.hpp"

namespace ring::bench {
namespace {

constexpr unsigned kSearchCount = 15;
constexpr unsigned kMaxScheduleCount = 2000;  // in one search
constexpr unsigned kSeedStride =
    100'003;  // so that searches start at different strategies of the mix

/// Each search starts at its own seed. One that finds nothing returns kMaxScheduleCount + 1.
unsigned count_schedules_to_failure(const std::filesystem::path& scenario,
                                    const std::string& strategy, unsigned search) {
  const Outcome outcome =
      run_program({{RINGSIM_TOOL, scenario, "-D", "BUG", "--format", "json", "--no-shrink",
                    "--strategy", strategy, "--seed", std::to_string(search * kSeedStride),
                    "--schedules", std::to_string(kMaxScheduleCount)}});
  if (outcome.status == 0) return kMaxScheduleCount + 1;
  if (outcome.status != 1) throw Error(outcome.out + outcome.err);
  return nlohmann::json::parse(outcome.out).at("schedules");
}

/// The sorted schedule counts. Stops early once the median is known to exceed the limit.
std::vector<unsigned> run_searches(const std::filesystem::path& scenario,
                                   const std::string& strategy) {
  std::vector<unsigned> counts;
  for (unsigned search = 0; search < kSearchCount; ++search) {
    const bool exceeds_limit = std::ranges::count(counts, kMaxScheduleCount + 1) > kSearchCount / 2;
    counts.push_back(exceeds_limit ? kMaxScheduleCount + 1
                                   : count_schedules_to_failure(scenario, strategy, search));
  }
  std::ranges::sort(counts);
  return counts;
}

std::vector<std::filesystem::path> list_bug_cases(const Settings& settings) {
  std::vector<std::filesystem::path> cases;
  for (const char* directory : {"bugs", "hard"}) {
    const std::filesystem::directory_iterator entries(kDirectory / "../../tests/cases" / directory);
    for (const std::filesystem::path& file :
         std::set<std::filesystem::path>(begin(entries), end(entries)))
      if (file.extension() == ".yaml" && settings.is_selected(file)) cases.push_back(file);
  }
  return cases;
}

}  // namespace

void measure_search(const Settings& settings) {
  const std::vector<std::string> strategies = get_strategy_names();
  std::vector<Row> rows = {{"Case"}};
  rows[0].insert(rows[0].end(), strategies.begin(), strategies.end());
  std::map<std::string, double> logarithms;
  for (const std::filesystem::path& scenario : list_bug_cases(settings)) {
    std::map<std::string, std::vector<unsigned>> counts;
    for (const char* strategy : {"mix", "random"})
      counts[strategy] = run_searches(scenario, strategy);
    if (counts["mix"].back() == 1 && counts["random"].back() == 1) continue;

    Row& row =
        rows.emplace_back(Row{(scenario.parent_path().filename() / scenario.stem()).string()});
    for (const std::string& strategy : strategies) {
      if (!counts.contains(strategy)) counts[strategy] = run_searches(scenario, strategy);
      const unsigned median = counts[strategy][kSearchCount / 2];
      row.push_back(median > kMaxScheduleCount ? std::format("> {}", kMaxScheduleCount)
                                               : std::to_string(median));
      logarithms[strategy] += std::log(std::min(median, kMaxScheduleCount));
    }
  }
  const std::size_t cases = rows.size() - 1;
  if (cases == 0) return;

  const auto mean = [&](const std::string& strategy) {
    return std::exp(logarithms[strategy] / cases);
  };
  Row& means = rows.emplace_back(Row{"Geometric mean"});
  for (const std::string& strategy : strategies) means.push_back(format_figure(mean(strategy)));
  const double ratio = mean("mix") / mean("random");
  print_table("Schedules to the first failure", rows,
              std::format("Medians of {} searches. The mean counts a miss as {}. Cases that every "
                          "first schedule found are omitted. mix / random: {}.",
                          kSearchCount, kMaxScheduleCount, format_figure(ratio)));
}

}  // namespace ring::bench
