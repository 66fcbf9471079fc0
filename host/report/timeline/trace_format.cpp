// --trace. A kernel is a process. A row's events and waits are separate threads, since they may
// overlap without nesting.
#include <format>
#include <map>

#include <nlohmann/json.hpp>

#include "host/report/json.hpp"
#include "host/report/timeline/timeline.hpp"

namespace ring {
namespace {

class TraceWriter {
 public:
  explicit TraceWriter(const Timeline& timeline) : timeline_(timeline) {
    for (const SourceLine& line : timeline.lines) locations_.push_back(to_text(line));
  }

  std::string format_events() && {
    for (unsigned row = 0; row < timeline_.rows.size(); ++row) add_summary(row);
    for (const Timeline::Mark& mark : timeline_.marks) {
      add_slice(get_event_track(mark.row), timeline_.labels[mark.label], mark.tick, 1,
                {{"block", mark.block}, {"thread", mark.thread}, {"at", locations_[mark.line]}});
    }
    for (const auto& [span, row, is_polling, line] : timeline_.waits) {
      add_slice(get_wait_track(row, is_polling), is_polling ? "polls" : "waits at barrier",
                span.begin, span.end - span.begin, {{"at", locations_[line]}});
    }
    for (const Timeline::Barrier& barrier : timeline_.barriers) {
      add_slice(get_event_track(barrier.first_row), "barrier opens", barrier.tick, 1,
                {{"at", locations_[barrier.line]}});
    }
    for (const Timeline::Message& message : timeline_.messages) {
      add_flow("message", message.label, message.from, message.to);
    }
    for (const Timeline::Gauge& gauge : timeline_.gauges) {
      for (const auto& [tick, count] : gauge.samples) {
        add_event("C", {get_process_id(gauge.kernel), 0}, gauge.name,
                  {{"ts", tick}, {"args", {{"messages", count}}}});
      }
    }
    for (const Timeline::LocatedFinding& located : timeline_.findings) add_finding(located);
    return std::move(text_);
  }

 private:
  struct Track {
    std::size_t process, thread;
  };

  void add_event(const char* phase, Track track, const std::string& name, const Json& members) {
    Json event{{"ph", phase}, {"pid", track.process}, {"tid", track.thread}, {"name", name}};
    event.update(members);
    text_ += (text_.empty() ? "" : ",\n") + dump_json(event);
  }

  void add_slice(Track track, const std::string& name, Tick begin, Tick length, const Json& args) {
    add_event("X", track, name, {{"ts", begin}, {"dur", length}, {"args", args}});
  }

  /// Both ends are slices with a bind_id. Separate flow events bind by timestamp, which is
  /// ambiguous when the host sends several messages in one tick.
  void add_flow(const char* category, const std::string& name, Timeline::Point from,
                Timeline::Point to) {
    if (to.tick < from.tick) std::swap(from, to);
    ++flow_count_;
    for (const auto& [end, point] : {std::pair("flow_out", from), std::pair("flow_in", to)}) {
      add_event("X", get_event_track(point.row), name,
                {{"ts", point.tick},
                 {"dur", 1},
                 {"cat", category},
                 {"bind_id", flow_count_},
                 {end, true}});
    }
  }

  void add_finding(const Timeline::LocatedFinding& located) {
    const auto& [finding, points] = located;
    const std::string name = std::format("{} {}", name_of(finding.kind), finding.subject);
    for (std::size_t i = 1; i < points.size(); ++i) {
      add_flow("finding", name, points[i - 1], points[i]);
    }
    const Timeline::Point last = points.empty() ? Timeline::Point{timeline_.end} : points.back();
    add_event("i", get_event_track(last.row), name,
              {{"ts", last.tick}, {"s", "g"}, {"args", {{"report", to_text(finding)}}}});
  }

  /// Outside the detailed spans, adds one slice for each interval in which the row ran.
  void add_summary(unsigned row) {
    const std::vector<std::uint64_t>& ticks = timeline_.rows[row].ticks_per_bucket;
    const Tick length = timeline_.bucket_length;
    for (Tick first = 0, bucket = 0, sum = 0; bucket <= ticks.size(); ++bucket) {
      if (bucket < ticks.size() && ticks[bucket] != 0 &&
          !timeline_.is_detailed({bucket * length, (bucket + 1) * length})) {
        if (sum == 0) first = bucket;
        sum += ticks[bucket];
      } else if (sum != 0) {
        add_slice(get_event_track(row), "runs", first * length, (bucket - first) * length,
                  {{"ticks", std::exchange(sum, 0)}});
      }
    }
  }

  std::size_t get_process_id(const std::string& kernel) {
    const auto [position, is_new] = processes_.try_emplace(kernel, processes_.size() + 1);
    if (is_new)
      add_track_name("process", {position->second, 0}, kernel.empty() ? "host" : kernel,
                     position->second);
    return position->second;
  }

  Track get_track(unsigned row, unsigned part, const char* suffix) {
    // Perfetto treats a thread whose id equals a process id as that process's main thread.
    constexpr std::size_t kFirstThread = 100'000;
    const std::size_t index = 3 * row + part;
    const Track track{get_process_id(timeline_.rows[row].kernel), kFirstThread + index};
    if (!is_track_named_[index])
      add_track_name("thread", track, timeline_.rows[row].name + suffix, index);
    is_track_named_[index] = true;
    return track;
  }
  Track get_event_track(unsigned row) { return get_track(row, 0, ""); }
  Track get_wait_track(unsigned row, bool is_polling) {
    return is_polling ? get_track(row, 2, " polls") : get_track(row, 1, " waits");
  }

  void add_track_name(const std::string& entity, Track track, const std::string& name,
                      std::size_t order) {
    add_event("M", track, entity + "_name", {{"args", {{"name", name}}}});
    add_event("M", track, entity + "_sort_index", {{"args", {{"sort_index", order}}}});
  }

  const Timeline& timeline_;
  std::vector<std::string> locations_;
  std::map<std::string, std::size_t> processes_;
  std::vector<bool> is_track_named_ = std::vector<bool>(3 * timeline_.rows.size());
  std::size_t flow_count_ = 0;
  std::string text_;
};

}  // namespace

std::string format_trace(const Timeline& timeline, const Report& report) {
  const Json metadata{{"scenario", format_display_name(report)},
                      {"seed", report.seed.value_or(0)},
                      {"verdict", get_verdict_name(report.verdict)},
                      {"omissions", timeline.omissions}};
  return std::format("{{\"traceEvents\": [\n{}\n],\n\"otherData\": {}}}\n",
                     TraceWriter(timeline).format_events(), dump_json(metadata));
}

}  // namespace ring
