// One schedule over time, at a bounded size, and the file formats that show it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "host/report/replay.hpp"
#include "host/report/report.hpp"

namespace ring {

/// A position in the simulator's execution order. It is unrelated to a GPU's timing.
using Tick = std::uint64_t;

/// Assigns each event a unique tick, independent of which plain accesses the observer follows.
class TickCounter {
 public:
  Tick assign_tick(const sim::Event& event) {
    using Kind = sim::Event::Kind;
    if (event.kind != Kind::read && event.kind != Kind::write) ++non_plain_event_count_;
    return get_tick(event.work);
  }
  Tick get_tick(std::uint64_t work) const { return work + non_plain_event_count_; }

 private:
  std::uint64_t non_plain_event_count_ = 0;
};

struct Timeline {
  /// An inclusive range.
  struct Span {
    Tick begin = 0, end = 0;
  };
  /// A warp, a range of blocks, or the host. Launches of one kernel share their rows.
  struct Row {
    std::string kernel;  // empty for the host
    std::string name;
    unsigned lane_count = 0;  // 0 for a range of blocks
    Span lifetime;            // from its first event to its last; 0 if it has none
    std::vector<std::uint64_t> ticks_per_bucket;  // that this row executed
  };
  /// One event.
  struct Mark {
    Tick tick = 0;
    unsigned row = 0;
    sim::Event::Kind kind{};
    std::uint64_t block = 0;
    unsigned thread = 0;
    unsigned line = 0;   // in `lines`
    unsigned label = 0;  // in `labels`
  };
  struct Wait {
    Span span;
    unsigned row = 0;
    bool is_polling = false;  // if false, it waits at a barrier
    unsigned line = 0;
  };
  /// The release of a block from a barrier.
  struct Barrier {
    Tick tick = 0;
    unsigned first_row = 0, last_row = 0;
    unsigned line = 0;
  };
  struct Point {
    Tick tick = 0;
    unsigned row = 0;
    unsigned thread = 0;  // in its block
  };
  struct Message {
    Point from, to;
    std::string label;
    bool is_k2k = false;
  };
  /// The occupancy of a queue over time.
  struct Gauge {
    struct Sample {
      Tick tick = 0;
      std::uint64_t count = 0;
    };

    std::string kernel, name;
    std::uint64_t capacity = 0;
    std::vector<Sample> samples;
  };
  struct LocatedFinding {
    Finding finding;
    std::vector<Point> points;  // one for each site
  };

  bool is_detailed(Span span) const {
    return std::ranges::any_of(detailed_spans, [&](const Span& detailed) {
      return detailed.begin <= span.end && span.begin <= detailed.end;
    });
  }
  bool is_detailed(Tick tick) const { return is_detailed({tick, tick}); }

  Tick end = 0;
  Tick bucket_length = 1;  // in ticks; buckets summarize the whole run
  /// Marks, waits and barriers are stored only within these sorted spans. A short run has one.
  std::vector<Span> detailed_spans;
  std::vector<Row> rows;
  std::vector<Mark> marks;
  std::vector<Wait> waits;
  std::vector<Barrier> barriers;
  std::vector<Message> messages;
  std::vector<Gauge> gauges;
  std::vector<LocatedFinding> findings;
  std::vector<SourceLine> lines{{}};   // index 0 is the unknown line
  std::vector<std::string> labels;     // such as "load out[0] = 3"
  std::vector<std::string> omissions;  // notes on merged or omitted data
};

/// `replay` runs the schedule of `report.seed`. It is called twice.
Timeline record_timeline(const Report& report, const ReplayFunction& replay);

/// JSON in the Trace Event Format, for Perfetto. One tick is written as one microsecond.
std::string format_trace(const Timeline& timeline, const Report& report);
/// A self-contained HTML page, with excerpts of the source.
std::string format_html(const Timeline& timeline, const Report& report);

}  // namespace ring
