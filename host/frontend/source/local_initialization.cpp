#include "host/frontend/source/local_initialization.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>
#include <set>

#include "host/system/files.hpp"

namespace ring {
namespace {

constexpr const char* kEarlyDump = "early.gimple";
constexpr const char* kLateDump = "late.gimple";

/// The text after the first `open` in `text`, up to the next `close`. Empty without `open`.
std::string_view find_delimited(std::string_view text, std::string_view open,
                                std::string_view close) {
  const std::size_t begin = text.find(open);
  if (begin == text.npos) return {};
  text.remove_prefix(begin + open.size());
  return text.substr(0, text.find(close));
}

std::size_t count_tokens(std::string_view text, std::string_view token) {
  const auto is_identifier = [&](std::size_t index) {
    return index < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[index])) != 0 || text[index] == '_');
  };
  std::size_t count = 0;
  for (std::size_t at = text.find(token); at != text.npos; at = text.find(token, at + 1))
    count += !is_identifier(at - 1) && !is_identifier(at + token.size());
  return count;
}

/// Whether a statement in `text` assigns the whole variable on the line of its declaration.
bool has_initializer(std::string_view text, std::string_view name, std::string_view location) {
  const std::string assignment = std::format("] {} = ", name);
  return std::ranges::any_of(std::views::split(text, '\n'), [&](const auto& part) {
    const std::string_view line(part);
    return line.contains(assignment) && !line.contains(".DEFERRED_INIT") &&
           line.contains(location.substr(0, location.rfind(':') + 1));
  });
}

/// One line for each variable: NAME LINE FILE.
class LocalRecords {
 public:
  explicit LocalRecords(const std::vector<std::filesystem::path>& internal_directories)
      : internal_directories_(internal_directories) {}

  /// Adds the fills of a GIMPLE dump whose value has a use. They have the form
  /// `[FILE:2:9] sum_7 = .DEFERRED_INIT (4, 1, [FILE:2:9] &"sum"[0]);`.
  void add_gimple_fills(std::string_view dump, bool includes_memory) {
    constexpr std::string_view kFill = " = .DEFERRED_INIT (";
    for (const auto part : std::views::split(dump, std::string_view("\n;; Function "))) {
      const std::string_view function(part);
      for (std::size_t fill = function.find(kFill); fill != function.npos;
           fill = function.find(kFill, fill + 1)) {
        const std::string_view call = function.substr(fill, function.find('\n', fill) - fill);
        const std::string_view location = find_delimited(call, "[", "] &\"");
        const std::string_view name = find_delimited(call, "&\"", "\"");
        const std::string record = make_record(name, location);
        if (record.empty()) continue;
        const std::size_t target_begin = function.rfind(' ', fill - 1) + 1;
        const std::string_view target = function.substr(target_begin, fill - target_begin);
        // The target of a variable in memory is its name, with a suffix after a dot if that is
        // ambiguous.
        if (target != name && !target.contains('.')
                ? count_tokens(function, target) > 1
                : includes_memory &&
                      !has_initializer(function.substr(fill + call.size()), name, location))
          records_.insert(record);
      }
    }
  }

  /// Adds the fills in clang++'s remarks: `FILE:2:9: remark: ...` or `remark: FILE:2:9: ...`, and
  /// below that ` Written Variables: sum (4 bytes).`.
  void add_remarks(std::string_view remarks) {
    std::string_view location;
    for (const auto part : std::views::split(remarks, '\n')) {
      const std::string_view line(part);
      if (line.contains(": remark: ")) location = line.substr(0, line.find(": remark: "));
      if (line.starts_with("remark: ")) location = find_delimited(line, "remark: ", ": ");
      const std::string record =
          make_record(find_delimited(line, " Written Variables: ", " ("), location);
      if (!record.empty()) records_.insert(record);
    }
  }

  const std::set<std::string>& get_records() const { return records_; }

 private:
  /// `location` is FILE:LINE:COLUMN. Empty for a variable that is not the user's.
  std::string make_record(std::string_view name, std::string_view location) const {
    const std::string_view file_and_line = location.substr(0, location.rfind(':'));
    const std::size_t colon = file_and_line.rfind(':');
    // The name of a temporary is D.1234.
    if (name.empty() || name.contains('.') || colon == location.npos) return {};
    // The compiler runs in the root directory.
    const std::string file =
        (std::filesystem::path("/") / file_and_line.substr(0, colon)).lexically_normal();
    if (is_below(file, internal_directories_)) return {};
    return std::format("{} {} {}\n", name, file_and_line.substr(colon + 1), file);
  }

  const std::vector<std::filesystem::path>& internal_directories_;
  std::set<std::string> records_;
};

}  // namespace

Flags get_local_fill_flags(CompilerFamily family, bool fills_with_zeros,
                           const std::filesystem::path& scratch) {
  const Flags fill = {fills_with_zeros ? "-ftrivial-auto-var-init=zero"
                                       : "-ftrivial-auto-var-init=pattern"};
  if (family == CompilerFamily::clang) return fill + Flags{"-Rpass-missed=annotation-remarks"};
  return fill + Flags{"-fdump-tree-ssa-lineno=" + (scratch / kEarlyDump).native(),
                      "-fdump-tree-optimized-lineno=" + (scratch / kLateDump).native()};
}

Flags get_fill_preservation_flags() { return {"-fno-tree-ccp", "-fno-tree-fre"}; }

FilledLocals read_filled_locals(CompilerFamily family, const std::filesystem::path& scratch,
                                std::string_view standard_error,
                                const std::vector<std::filesystem::path>& internal_directories) {
  LocalRecords early(internal_directories), late(internal_directories);
  if (family == CompilerFamily::clang) {
    late.add_remarks(standard_error);
  } else {
    early.add_gimple_fills(read_file(scratch / kEarlyDump).value_or(""), false);
    late.add_gimple_fills(read_file(scratch / kLateDump).value_or(""), true);
  }
  return {late.get_records() | std::views::join | std::ranges::to<std::string>(),
          !std::ranges::includes(late.get_records(), early.get_records())};
}

std::vector<Declaration> decode_filled_locals(std::string_view section) {
  std::vector<Declaration> locals;
  for (const auto part : std::views::split(section, '\n')) {
    const std::string record(part.begin(), part.end());
    if (record.empty()) continue;
    const std::size_t line_begin = record.find(' ') + 1;
    locals.push_back({.name = record.substr(0, line_begin - 1),
                      .where = {record.substr(record.find(' ', line_begin) + 1),
                                static_cast<unsigned>(std::stoul(record.substr(line_begin)))}});
  }
  return locals;
}

}  // namespace ring
