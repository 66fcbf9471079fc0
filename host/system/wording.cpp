#include "host/system/wording.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <numeric>
#include <ranges>

#include "host/system/text.hpp"

namespace ring {
namespace {

constexpr std::size_t kMaxQuotedBytes = 80;
constexpr std::size_t kMaxListedNames = 24;

/// Case-insensitive Damerau-Levenshtein distance (optimal string alignment).
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  const auto is_equal = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector<std::size_t> second_last_row(b.size() + 1), last_row(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(second_last_row, last_row);
    std::swap(last_row, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {last_row[j] + 1, row[j - 1] + 1, last_row[j - 1] + !is_equal(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && is_equal(a[i - 1], b[j - 2]) && is_equal(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], second_last_row[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string quote(std::string_view text) {
  std::size_t length = std::min(text.size(), kMaxQuotedBytes);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string out = "'";
  for (const unsigned char c : text.substr(0, length)) {
    out += std::iscntrl(c) != 0 ? std::format("\\x{:02x}", c) : std::string(1, c);
  }
  return out + (length < text.size() ? "...'" : "'");
}

std::string to_lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string format_suggestion(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "; there are none";
  name = name.substr(0, kMaxQuotedBytes);
  const std::string* nearest = nullptr;
  std::size_t min_distance = std::max<std::size_t>(name.size() / 3, name.size() > 3 ? 2 : 1) + 1;
  for (const std::string& candidate : known) {
    const std::size_t distance = compute_edit_distance(name, candidate.substr(0, kMaxQuotedBytes));
    if (distance >= min_distance) continue;
    min_distance = distance;
    nearest = &candidate;
  }
  if (nearest != nullptr) return std::format("; did you mean {}?", quote(*nearest));

  return std::format("; the choices are {}{}",
                     join(known | std::views::take(kMaxListedNames), ", "),
                     known.size() > kMaxListedNames ? ", ..." : "");
}

std::string quote_for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 ||
           std::string_view("_-+=.,/:@%").contains(static_cast<char>(c));
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace ring
