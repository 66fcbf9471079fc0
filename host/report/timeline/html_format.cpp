// --html. The page is a fixed script and one JSON document, so users' text never becomes markup.
#include <format>
#include <map>
#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include "host/report/json.hpp"
#include "host/report/timeline/timeline.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

using Kind = sim::Event::Kind;

constexpr std::string_view kPage =
#include "host/report/timeline/page.inc"
    ;

// The number of lines that are embedded before and after each referenced line.
constexpr unsigned kContextLineCount = 40;
constexpr std::size_t kMaxLinesPerFile = 5000, kMaxLineBytes = 300;

/// The name of a color variable in page.css.
const char* get_color_name(Kind kind) {
  switch (kind) {
    case Kind::read: return "read";
    case Kind::write: return "write";
    case Kind::load: return "load";
    case Kind::store:
    case Kind::update: return "store";
    case Kind::barrier:
    case Kind::grid_barrier: return "barrier";
    case Kind::warp_operation: return "warp";
    case Kind::fence: return "fence";
    case Kind::sleep:
    case Kind::park: return "poll";
    default: return "loop";
  }
}

/// The source lines that the page refers to, with their context.
class SourceTable {
 public:
  Json add_location(const SourceLine& line) {
    if (line.file.empty()) return nullptr;
    File& file = files_.try_emplace(line.file, File{files_.size()}).first->second;
    file.lines.insert(line.line);
    return {file.index, line.line};
  }

  Json create_excerpts() const {
    Json result = Json::array();
    for (const auto& [path, file] : files_) {
      const std::size_t radius =
          std::min<std::size_t>(kContextLineCount, kMaxLinesPerFile / file.lines.size() / 2);
      Json lines = Json::array();
      std::istringstream text(normalize_text(read_file(path).value_or("")));
      unsigned number = 1;
      for (std::string line; std::getline(text, line); ++number) {
        const auto nearest = file.lines.lower_bound(number - std::min<std::size_t>(number, radius));
        if (nearest == file.lines.end() || *nearest > number + radius) continue;
        lines.push_back({number, line.substr(0, kMaxLineBytes)});
      }
      const std::string header_name(get_ring_header_name(path));
      result[file.index] = {{"name", header_name.empty() ? get_display_path(path) : header_name},
                            {"isRuntime", !header_name.empty()},
                            {"lines", std::move(lines)}};
    }
    return result;
  }

 private:
  struct File {
    std::size_t index = 0;
    std::set<unsigned> lines;
  };
  std::map<std::string, File> files_;
};

Json convert_to_json(Timeline::Point point) {
  return {{"tick", point.tick}, {"row", point.row}, {"thread", point.thread}};
}

template <class Items, class Convert>
Json convert_each(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

/// One digit for each bucket: 0 if the row did not run in it, up to 9 if only this row ran.
std::string format_activity(const Timeline::Row& row, Tick bucket) {
  std::string digits;
  for (const std::uint64_t ticks : row.ticks_per_bucket) {
    digits += static_cast<char>('0' + (9 * ticks + bucket - 1) / bucket);
  }
  return digits;
}

Json convert_to_json(const Timeline::LocatedFinding& located, SourceTable& sources) {
  const auto& [finding, points] = located;
  // Only the user's own files are embedded for a stack frame.
  const auto convert_frame = [&](const StackFrame& frame) {
    const bool is_user = frame.origin == StackFrame::Origin::user;
    return Json{{"name", frame.function},
                {"text", to_text(frame.where)},
                {"location", is_user ? sources.add_location(frame.where) : Json()}};
  };
  Json sites = Json::array();
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Site& site = finding.sites[i];
    sites.push_back(convert_to_json(points[i]));
    sites.back().update({{"action", name_of(site.operation)},
                         {"actor", to_text(site.thread)},
                         {"location", sources.add_location(site.where)},
                         {"stack", convert_each(site.stack, convert_frame)}});
  }
  return {{"kind", name_of(finding.kind)},
          {"subject", finding.subject},
          {"notes", finding.notes},
          {"count", finding.count},
          {"sites", std::move(sites)}};
}

Json create_page_data(const Timeline& timeline, const Report& report) {
  using T = Timeline;
  SourceTable sources;
  Json data{{"scenario", format_display_name(report)},
            {"verdict", get_verdict_name(report.verdict)},
            {"replay", std::format("{} --seed {}", report.replay_command, report.seed.value_or(0))},
            {"end", timeline.end},
            {"bucket", timeline.bucket_length},
            {"labels", timeline.labels},
            {"omissions", timeline.omissions}};
  data["locations"] =
      convert_each(timeline.lines, [&](const auto& line) { return sources.add_location(line); });
  data["findings"] = convert_each(
      timeline.findings, [&](const auto& located) { return convert_to_json(located, sources); });
  data["files"] = sources.create_excerpts();
  data["detailed"] =
      convert_each(timeline.detailed_spans, [](T::Span s) { return Json{s.begin, s.end}; });
  data["rows"] = convert_each(timeline.rows, [&](const T::Row& row) {
    return Json{
        {"kernel", row.kernel},        {"name", row.name},
        {"lanes", row.lane_count},     {"begin", row.lifetime.begin},
        {"end", row.lifetime.end + 1}, {"activity", format_activity(row, timeline.bucket_length)}};
  });
  data["marks"] = convert_each(timeline.marks, [](const T::Mark& m) {
    return Json{m.tick, m.row, get_color_name(m.kind), m.block, m.thread, m.line, m.label};
  });
  data["waits"] = convert_each(timeline.waits, [](const T::Wait& w) {
    return Json{w.span.begin, w.span.end, w.row, w.is_polling, w.line};
  });
  data["barriers"] = convert_each(timeline.barriers, [](const T::Barrier& b) {
    return Json{b.tick, b.first_row, b.last_row, b.line};
  });
  data["messages"] = convert_each(timeline.messages, [](const T::Message& m) {
    return Json{{"from", convert_to_json(m.from)},
                {"to", convert_to_json(m.to)},
                {"label", m.label},
                {"isK2k", m.is_k2k}};
  });
  data["gauges"] = convert_each(timeline.gauges, [](const T::Gauge& gauge) {
    return Json{
        {"kernel", gauge.kernel},
        {"name", gauge.name},
        {"capacity", gauge.capacity},
        {"samples", convert_each(gauge.samples, [](auto s) { return Json{s.tick, s.count}; })}};
  });
  return data;
}

}  // namespace

std::string format_html(const Timeline& timeline, const Report& report) {
  constexpr std::string_view kPlaceholder = "{\"timeline\": null}";
  const std::size_t position = kPage.find(kPlaceholder);
  std::string page(kPage.substr(0, position));
  // Only '<' can terminate a script element.
  for (const char c : dump_json(create_page_data(timeline, report))) {
    c == '<' ? page += "\\u003c" : page += c;
  }
  return page += kPage.substr(position + kPlaceholder.size());
}

}  // namespace ring
