#include "host/scenario/run/suppression.hpp"

#include <algorithm>
#include <format>

#include "host/scenario/limits.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

static_assert(limits::kSuppressions <= SuppressionSet().size());

/// The file of `location` is a suffix of the site's path, or is relative to the scenario's
/// directory.
bool matches_location(const Scenario& scenario, const SourceLine& location,
                      const SourceLine& site) {
  if (location.line != 0 && location.line != site.line) return false;
  return site.file.ends_with('/' + location.file) ||
         (scenario.file.parent_path() / location.file).lexically_normal() ==
             std::filesystem::path(site.file).lexically_normal();
}

/// Each location needs a separate site, so [a:1, a:1] suppresses the race of a line with itself,
/// and not its races with other lines.
bool suppresses(const Scenario& scenario, const Suppression& suppression, const Finding& finding) {
  if (suppression.kind != finding.kind) return false;
  std::vector<bool> is_matched(finding.sites.size());
  const auto match_site = [&](const SourceLine& location) {
    for (std::size_t i = 0; i < is_matched.size(); ++i) {
      if (!is_matched[i] && matches_location(scenario, location, finding.sites[i].where))
        return bool{is_matched[i] = true};
    }
    return false;
  };
  // Locations with a line are matched first, because a whole file matches any remaining site.
  for (const bool has_line : {true, false}) {
    for (const SourceLine& location : suppression.locations) {
      if ((location.line != 0) == has_line && !match_site(location)) return false;
    }
  }
  return true;
}

}  // namespace

SuppressionSet match_suppressions(const Scenario& scenario, const Finding& finding) {
  SuppressionSet matched;
  for (std::size_t i = 0; i < scenario.suppressions.size(); ++i)
    matched[i] = suppresses(scenario, scenario.suppressions[i], finding);
  return matched;
}

SuppressionSet remove_suppressed(const Scenario& scenario, std::vector<Finding>& findings) {
  SuppressionSet used;
  std::erase_if(findings, [&](const Finding& finding) {
    const SuppressionSet matched = match_suppressions(scenario, finding);
    used |= matched;
    return matched.any();
  });
  return used;
}

void warn_of_unused_suppressions(const Scenario& scenario, Exploration& exploration) {
  Report& report = exploration.report;
  if (report.verdict != Verdict::pass || report.schedule_count == 0) return;
  for (std::size_t i = 0; i < scenario.suppressions.size(); ++i) {
    if (exploration.used_suppressions[i]) continue;
    const Suppression& suppression = scenario.suppressions[i];
    report.notes.push_back(
        std::format("{}: warning: unused suppression: no {} was found there in {}",
                    to_text(scenario.at(suppression.line)), name_of(suppression.kind),
                    format_count(report.schedule_count, "schedule")));
  }
}

}  // namespace ring
