// The second replay, which stores the events that the prepass selected.
#include <format>
#include <map>
#include <memory>
#include <unordered_map>

#include "host/report/timeline/message_recorder.hpp"
#include "host/report/timeline/row_layout.hpp"

namespace ring {
namespace {

using Kind = sim::Event::Kind;

/// A tick has at most one event, so this bounds the number of marks, waits and messages.
constexpr Tick kMaxDetailedTicks = 60'000;
constexpr std::size_t kMaxDrawnFindings = 32;
constexpr std::size_t kMaxBucketsPerRow = 1000, kMinBucketsPerRow = 50, kMaxBuckets = 100'000;

/// Selects the start and end of the run, and a window around each site of a finding.
std::vector<Timeline::Span> select_detailed_spans(const Timeline& timeline) {
  if (timeline.end <= kMaxDetailedTicks) return {{0, timeline.end}};
  std::vector<Tick> centers{0, timeline.end};
  for (const Timeline::LocatedFinding& located : timeline.findings) {
    for (const Timeline::Point& point : located.points) centers.push_back(point.tick);
  }
  std::ranges::sort(centers);
  const Tick radius = kMaxDetailedTicks / (2 * centers.size() - 2);
  std::vector<Timeline::Span> spans;
  for (const Tick center : centers) {
    const Tick begin = center - std::min(center, radius);
    if (spans.empty() || begin > spans.back().end) spans.push_back({begin});
    spans.back().end = std::min(center + radius, timeline.end);
  }
  return spans;
}

void locate_findings(const TimelinePrepass& prepass, const RowLayout& rows, Timeline& timeline) {
  for (const auto& [finding, site_matches, is_reported] : prepass.get_matches()) {
    Timeline::LocatedFinding& located = timeline.findings.emplace_back();
    located.finding = finding;
    for (std::size_t i = 0; i < site_matches.size(); ++i) {
      // A site with no actor is a host-side check, which is drawn at the end of the run.
      const Tick tick = finding.sites[i].thread.kind == Site::Thread::Kind::none
                            ? timeline.end
                            : site_matches[i].tick;
      located.points.push_back(
          {tick, rows.get_row(site_matches[i].position), site_matches[i].position.thread});
    }
  }
}

class TimelineRecorder final : public sim::Observer {
 public:
  TimelineRecorder(const Report& report, const RowLayout& rows, Timeline& timeline)
      : rows_(rows),
        timeline_(timeline),
        message_recorder_(report.kernels, timeline),
        waits_(timeline.rows.size()) {}

  bool follows(sim::ThreadId /*thread*/, std::uint64_t work) const override {
    return timeline_.is_detailed(tick_counter_.get_tick(work));
  }

  void on_event(const sim::Event& event, const sim::Symbolizer& symbolizer) override {
    const Tick tick = std::min(tick_counter_.assign_tick(event), timeline_.end);
    const Warp& warp = get_warp(event.thread, symbolizer);
    const Timeline::Point point{tick, warp.row, warp.first_thread + event.thread % sim::kWarpSize};
    add_ticks_to_row(point);
    if (event.kind == Kind::release) return release_barrier(symbolizer.position(event.value), tick);
    if (event.kind == Kind::store || event.kind == Kind::update)
      message_recorder_.on_write(event, point, symbolizer);
    if (timeline_.rows[point.row].lane_count != 0) update_waits(event, point, warp, symbolizer);
    if (!timeline_.is_detailed(tick)) return;
    timeline_.marks.push_back({tick, point.row, event.kind, warp.block, point.thread,
                               intern_line(event, warp, symbolizer),
                               intern_label(event, warp, symbolizer)});
  }

  /// Extends the open waits to the end of the run.
  void finish() {
    for (RowWaits& row : waits_) {
      end_wait(row.at_barrier, timeline_.end);
      end_wait(row.polling, timeline_.end);
    }
    message_recorder_.finish();
  }

 private:
  struct Warp {
    sim::ThreadId id = -1;
    unsigned launch = 0;
    std::uint64_t block = 0;
    unsigned first_thread = 0;
    unsigned row = 0;
  };
  struct RowWaits {
    std::optional<Timeline::Wait> at_barrier, polling;
    std::uint32_t parked_lanes = 0;
  };

  const Warp& get_warp(sim::ThreadId thread, const sim::Symbolizer& symbolizer) {
    const sim::ThreadId id = thread / sim::kWarpSize;
    Warp& warp = warps_[id % warps_.size()];
    if (warp.id == id) return warp;
    const sim::ThreadPosition position = symbolizer.position(id * sim::kWarpSize);
    return warp = {id, position.launch, position.block, position.thread, rows_.get_row(position)};
  }

  /// Unobserved plain accesses are attributed to the row of the next event.
  void add_ticks_to_row(Timeline::Point point) {
    Timeline::Row& row = timeline_.rows[point.row];
    row.lifetime = {row.lifetime.begin == 0 ? point.tick : row.lifetime.begin, point.tick};
    while (last_counted_tick_ < point.tick) {
      const Tick bucket = last_counted_tick_ / timeline_.bucket_length;
      const Tick until = std::min(point.tick, (bucket + 1) * timeline_.bucket_length);
      row.ticks_per_bucket[bucket] += until - std::exchange(last_counted_tick_, until);
    }
  }

  /// A warp waits at a barrier from its last arrival, and polls while any lane is parked.
  void update_waits(const sim::Event& event, Timeline::Point point, const Warp& warp,
                    const sim::Symbolizer& symbolizer) {
    RowWaits& waits = waits_[point.row];
    const std::uint32_t lane = 1U << point.thread % sim::kWarpSize;
    if (event.kind == Kind::park) {
      if (waits.parked_lanes == 0)
        waits.polling = {{point.tick}, point.row, true, intern_line(event, warp, symbolizer)};
      waits.parked_lanes |= lane;
    } else if ((waits.parked_lanes &= ~lane) == 0) {
      end_wait(waits.polling, point.tick);
    }
    if (event.kind == Kind::barrier || event.kind == Kind::grid_barrier) {
      waits.at_barrier = {{point.tick}, point.row, false, intern_line(event, warp, symbolizer)};
    } else if (waits.at_barrier) {
      waits.at_barrier->span.begin = point.tick;
    }
  }

  void release_barrier(const sim::ThreadPosition& block, Tick tick) {
    const auto [first, count] = rows_.get_block_rows(block);
    std::optional<unsigned> line;
    for (unsigned row = first; row < first + count; ++row) {
      if (waits_[row].at_barrier) line = waits_[row].at_barrier->line;
      end_wait(waits_[row].at_barrier, tick);
    }
    if (line && timeline_.is_detailed(tick)) {
      timeline_.barriers.push_back({tick, first, first + count - 1, *line});
    }
  }

  void end_wait(std::optional<Timeline::Wait>& wait, Tick tick) {
    if (!wait) return;
    wait->span.end = tick;
    if (tick > wait->span.begin + 1 && timeline_.is_detailed(wait->span)) {
      timeline_.waits.push_back(*wait);
    }
    wait.reset();
  }

  unsigned intern_line(const sim::Event& event, const Warp& warp,
                       const sim::Symbolizer& symbolizer) {
    if (event.site == 0) return 0;
    const auto [site, is_new] = sites_.try_emplace(std::uint64_t{warp.launch} << 32 | event.site);
    if (!is_new) return site->second;
    std::vector<SourceLine>& lines = timeline_.lines;
    const SourceLine line = symbolizer.line(event.thread, event.site);
    site->second = std::ranges::find(lines, line) - lines.begin();
    if (site->second == lines.size()) lines.push_back(line);
    return site->second;
  }

  unsigned intern_label(const sim::Event& event, const Warp& warp,
                        const sim::Symbolizer& symbolizer) {
    const auto get_address_name = [&]() -> const std::string& {
      std::string& name = addresses_[{warp.launch, event.address}];
      return name.empty() ? name = symbolizer.address_name(event.address) : name;
    };
    const auto format_access = [&](const char* verb) {
      return std::format("{} {} = {}{}", verb, get_address_name(),
                         symbolizer.format_accessed_value(event),
                         event.staleness != 0 ? ", stale" : "");
    };
    const auto [label, is_new] = labels_.try_emplace(
        [&]() -> std::string {
          switch (event.kind) {
            case Kind::start: return "start";
            case Kind::end: return "end";
            case Kind::barrier: return "arrive at barrier";
            case Kind::grid_barrier: return "arrive at grid barrier";
            case Kind::release: return "release";
            case Kind::warp_operation: return "warp operation";
            case Kind::fence: return "fence";
            case Kind::join: return "wait for a launch";
            case Kind::sleep: return std::format("sleep {} ns", event.value);
            case Kind::park: return "poll " + get_address_name();
            case Kind::read: return "read " + get_address_name();
            case Kind::write: return "write " + get_address_name();
            case Kind::load: return format_access("load");
            case Kind::store: return format_access("store");
            case Kind::update: return format_access("update");
          }
          return {};
        }(),
        timeline_.labels.size());
    if (is_new) timeline_.labels.push_back(label->first);
    return label->second;
  }

  const RowLayout& rows_;
  Timeline& timeline_;
  MessageRecorder message_recorder_;
  TickCounter tick_counter_;
  Tick last_counted_tick_ = 0;
  std::vector<RowWaits> waits_;
  std::vector<Warp> warps_ = std::vector<Warp>(1 << 14);  // a direct-mapped cache
  std::unordered_map<std::uint64_t, unsigned> sites_;
  std::map<std::pair<unsigned, const void*>, std::string> addresses_;
  std::unordered_map<std::string, unsigned> labels_;
};

}  // namespace

Timeline record_timeline(const Report& report, const ReplayFunction& replay) {
  Timeline timeline;
  std::vector<Finding> findings = report.findings;
  if (findings.size() > kMaxDrawnFindings) {
    timeline.omissions.push_back(std::format("Only the first {} of {} findings are drawn.",
                                             kMaxDrawnFindings, findings.size()));
    findings.resize(kMaxDrawnFindings);
  }
  const auto prepass = std::make_shared<TimelinePrepass>(findings);
  const ReplayResult result = replay(prepass);
  if (!std::ranges::equal(result.findings, report.findings, is_same_finding) ||
      (report.schedule_count == 1 && result.step_count != report.stats.steps)) {
    timeline.omissions.emplace_back("The replay differed from the run that was reported.");
  }

  const RowLayout rows(*prepass, timeline);
  timeline.end = prepass->get_end_tick();
  const std::size_t bucket_count =
      std::clamp(kMaxBuckets / timeline.rows.size(), kMinBucketsPerRow, kMaxBucketsPerRow);
  timeline.bucket_length = timeline.end / bucket_count + 1;
  for (Timeline::Row& row : timeline.rows)
    row.ticks_per_bucket.resize(timeline.end / timeline.bucket_length + 1);
  locate_findings(*prepass, rows, timeline);
  timeline.detailed_spans = select_detailed_spans(timeline);
  if (timeline.end > kMaxDetailedTicks) {
    timeline.omissions.push_back(std::format(
        "The run has {} ticks, so single events are kept only at its start and end{}. The rest "
        "shows the activity of each row.",
        timeline.end, findings.empty() ? "" : " and around the findings"));
  }

  const auto recorder = std::make_shared<TimelineRecorder>(report, rows, timeline);
  replay(recorder);
  recorder->finish();
  return timeline;
}

}  // namespace ring
