#include <ringsim/host/finding.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <set>

#include "host/system/files.hpp"

namespace ring {
namespace {

constexpr std::array<std::string_view, 12> kKindNames = {"data-race",          "barrier-divergence",
                                                         "warp-misuse",        "hang",
                                                         "out-of-bounds",      "misaligned",
                                                         "uninitialized-read", "undefined-behavior",
                                                         "assertion",          "crash",
                                                         "expectation",        "mismatch"};
static_assert(kKindNames.size() == static_cast<std::size_t>(FindingKind::mismatch) + 1);

constexpr auto kOperationNames = std::to_array<std::string_view>(
    {"",       "read",    "write",     "atomic read", "atomic write", "atomic update", "__ldg",
     "copy",   "index",   "free",      "declaration", "fence",        "__syncwarp",    "shuffle",
     "vote",   "match",   "reduction", "wait",        "spin",         "run",           "idle",
     "divide", "shift",   "cast",      "return",      "assert",       "trap",          "fault",
     "sent",   "handled", "handler"});
static_assert(kOperationNames.size() == std::to_underlying(Site::Operation::handler) + 1);

constexpr std::size_t kMaxQuoteBytes = 160;
constexpr std::size_t kMaxCallerRows = 6;
constexpr std::string_view kBold = "1", kBoldRed = "1;31", kCyan = "36";

std::string apply_style(std::string_view text, std::string_view style, bool color) {
  return color && !text.empty() ? std::format("\033[{}m{}\033[0m", style, text) : std::string(text);
}

std::string format_coordinates(const std::vector<std::uint64_t>& index) {
  std::string text;
  for (const std::uint64_t coordinate : index) text += std::format(",{}", coordinate);
  text.erase(0, 1);
  return index.size() > 1 ? std::format("({})", text) : text;
}

struct SiteRow {
  std::string label;
  SourceLine where;
};

/// One row for each site, followed by one for each of its callers in the user's files.
std::vector<SiteRow> make_site_rows(const std::vector<Site>& sites) {
  std::size_t operation_width = 1;
  for (const Site& site : sites) {
    if (site.thread.kind != Site::Thread::Kind::none)
      operation_width = std::max(operation_width, name_of(site.operation).size());
  }
  std::vector<SiteRow> rows;
  for (const Site& site : sites) {
    const std::string_view operation = name_of(site.operation);
    const std::string thread = to_text(site.thread);
    rows.push_back({operation.empty() || thread.empty()
                        ? std::format("{}{}", operation, thread)
                        : std::format("{:{}} by {}", operation, operation_width, thread),
                    site.where});
    const std::size_t row_limit = rows.size() + kMaxCallerRows;
    for (const StackFrame& frame : site.stack) {
      if (frame.origin == StackFrame::Origin::user && frame.where != rows.back().where &&
          rows.size() < row_limit)
        rows.push_back({"  called from", frame.where});
    }
  }
  return rows;
}

std::string format_sites(const std::vector<Site>& sites, bool color) {
  const std::vector<SiteRow> rows = make_site_rows(sites);
  std::size_t label_width = 1, location_width = 1;
  for (const auto& [label, where] : rows) {
    label_width = std::max(label_width, label.size());
    location_width = std::max(location_width, to_text(where).size());
  }
  std::string table;
  for (const auto& [label, where] : rows) {
    const std::string location = to_text(where);
    std::string row = label.empty() ? "  " : std::format("  {:{}}    ", label, label_width);
    row += apply_style(location, kCyan, color);
    row.append(location_width - location.size() + 3, ' ');
    row += read_source_text(where);
    row.erase(row.find_last_not_of(' ') + 1);
    if (!row.empty()) table += row + '\n';
  }
  return table;
}

std::string format_failure(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    if (!text.empty()) text += '\n';
    text += to_text(finding, finding.seed ? std::format("ring::simulator({})", *finding.seed) : "");
  }
  return text;
}

std::set<SourceLine> get_identifying_lines(const Finding& finding) {
  std::set<SourceLine> lines;
  for (const Site& site : finding.sites) {
    // Only the host code of a whole program has a stack.
    if (site.thread.kind != Site::Thread::Kind::device && site.stack.empty()) continue;
    if (finding.kind == FindingKind::hang) lines.clear();
    lines.insert(site.where);
  }
  return lines;
}

}  // namespace

std::string_view name_of(FindingKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

std::optional<FindingKind> parse_finding_kind(std::string_view name) {
  const auto found = std::find(kKindNames.begin(), kKindNames.end(), name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<FindingKind>(found - kKindNames.begin());
}

std::string to_text(const SourceLine& where) {
  if (where.file.empty()) return {};
  const std::string file = get_display_path(where.file);
  return where.line == 0 ? file : std::format("{}:{}", file, where.line);
}

std::string read_source_text(const SourceLine& where) {
  if (where.line == 0) return {};
  const std::string text = normalize_text(read_file(where.file).value_or(""));
  std::size_t start = 0;
  for (unsigned line = 1; line < where.line; ++line) {
    start = text.find('\n', start);
    if (start++ == std::string::npos) return {};
  }
  std::string line = text.substr(start, text.find('\n', start) - start);
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  line.erase(line.find_last_not_of(' ') + 1).erase(0, line.find_first_not_of(' '));
  if (line.size() <= kMaxQuoteBytes) return line;
  std::size_t cut = kMaxQuoteBytes;
  while (cut > 0 && (line[cut] & 0xC0) == 0x80) --cut;  // not inside a UTF-8 sequence
  return line.substr(0, cut) + "...";
}

std::string_view name_of(Site::Operation operation) {
  return kOperationNames.at(std::to_underlying(operation));
}

std::string to_text(const Site::Thread& thread) {
  if (thread.kind == Site::Thread::Kind::host && thread.kernel.empty()) return "the host";
  if (thread.kind != Site::Thread::Kind::device) return thread.kernel;
  std::string text = std::format("block {} thread {}", format_coordinates(thread.block_index),
                                 format_coordinates(thread.thread_index));
  if (!thread.kernel.empty()) text += " of " + thread.kernel;
  if (thread.count > 1) text += std::format(" and {} more", thread.count - 1);
  return text;
}

SourceLine get_headline(const Finding& finding) {
  for (const Site& site : std::views::reverse(finding.sites))
    if (!site.where.file.empty()) return site.where;
  return {};
}

bool is_same_finding(const Finding& a, const Finding& b) {
  return a.kind == b.kind && get_identifying_lines(a) == get_identifying_lines(b);
}

std::string to_text(const Finding& finding, std::string_view replay, bool color) {
  std::string text = to_text(get_headline(finding));
  if (!text.empty()) text = apply_style(text + ':', kBold, color) + ' ';
  text += apply_style(name_of(finding.kind), kBoldRed, color);
  if (!finding.subject.empty() && !finding.subject.starts_with(':')) text += ' ';
  text += apply_style(finding.subject, kBold, color) + '\n';

  text += format_sites(finding.sites, color);
  for (const std::string& note : finding.notes) text += std::format("  {}\n", note);

  std::string last;
  if (finding.count > 1) last += std::format(" Seen {} times.", finding.count);
  if (!replay.empty()) last += std::format(" Replay: {}", replay);
  return last.empty() ? text : std::format("{} {}\n", text, last);
}

Failure::Failure(std::vector<Finding> findings)
    : std::runtime_error(format_failure(findings)), findings_(std::move(findings)) {}

Error::Error(const std::string& cause) : Error(SourceLine{}, cause) {}

Error::Error(const SourceLine& where, const std::string& cause)
    : std::runtime_error(where.file.empty() ? cause : std::format("{}: {}", to_text(where), cause)),
      where_(where),
      cause_(cause) {}

}  // namespace ring
