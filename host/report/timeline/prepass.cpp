#include "host/report/timeline/prepass.hpp"

#include <tuple>
#include <utility>

namespace ring {
namespace {

using Kind = sim::Event::Kind;

bool is_strong(Kind kind) {
  return kind == Kind::load || kind == Kind::store || kind == Kind::update;
}

/// Many accesses of a loop can share a site's thread, logical time and line, so the address also
/// counts. Among equal scores, the latest event is used.
unsigned score_match(const Finding& finding, const Site& site, const sim::Event& event,
                     const sim::Symbolizer& symbolizer) {
  if (site.time != 0 && event.time > site.time + 1) return 0;
  if (symbolizer.line(event.thread, event.site) != site.where) return 1;
  if (finding.kind != FindingKind::data_race || !event.address) return 2;
  const bool is_read = event.kind == Kind::read || event.kind == Kind::load;
  if (is_read != name_of(site.operation).ends_with("read")) return 2;
  return site.memory && site.memory->name == symbolizer.address_name(event.address) ? 4 : 3;
}

}  // namespace

TimelinePrepass::TimelinePrepass(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    matches_.push_back({finding, std::vector<SiteMatch>(finding.sites.size())});
    for (const Site& site : finding.sites) site_threads_.insert(site.thread.id);
  }
}

bool TimelinePrepass::follows(sim::ThreadId thread, std::uint64_t /*work*/) const {
  return site_threads_.contains(thread);
}

void TimelinePrepass::on_event(const sim::Event& event, const sim::Symbolizer& symbolizer) {
  last_ = {tick_counter_.assign_tick(event), event.kind};
  for (SiteMatch* site_match : std::exchange(awaiting_event_, {})) site_match->tick = last_.tick;
  const sim::ThreadId warp = event.thread / sim::kWarpSize;
  if (event.kind == Kind::start && std::exchange(last_started_warp_, warp) != warp) {
    record_thread_start(symbolizer.position(event.thread));
  }
  if (event.kind == Kind::release || !site_threads_.contains(event.thread)) return;
  for (FindingMatch& match : matches_) {
    for (std::size_t i = 0; i < match.site_matches.size() && !match.is_reported; ++i) {
      const Site& site = match.finding.sites[i];
      if (site.thread.id != event.thread) continue;
      SiteMatch& best = match.site_matches[i];
      if (best.tick == 0) best.position = symbolizer.position(event.thread);
      const unsigned current_score = score_match(match.finding, site, event, symbolizer);
      if (current_score >= best.score)
        std::tie(best.tick, best.score) = std::pair(last_.tick, current_score);
    }
  }
}

bool TimelinePrepass::on_finding(const Finding& finding) {
  for (FindingMatch& match : matches_) {
    if (match.is_reported || !is_same_finding(match.finding, finding)) continue;
    match.is_reported = true;
    if (match.site_matches.empty() || finding.kind == FindingKind::hang) continue;
    // The last site is the current instruction. A strong access is checked before its event.
    SiteMatch& last_site = match.site_matches.back();
    if (last_site.tick == last_.tick && last_site.score > 1 && !is_strong(last_.kind)) continue;
    last_site.tick = last_.tick + 1;
    if (name_of(finding.sites.back().operation).starts_with("atomic"))
      awaiting_event_.push_back(&last_site);
  }
  return true;
}

void TimelinePrepass::record_thread_start(const sim::ThreadPosition& position) {
  auto kernel = std::ranges::find(kernels_, position.kernel, &Kernel::name);
  if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {position.kernel});
  kernel->block_count = std::max(kernel->block_count, position.block + 1);
  kernel->block_size = std::max<unsigned>(kernel->block_size, position.shape.block.volume());
}

}  // namespace ring
