#include "host/scenario/run/match.hpp"

#include <algorithm>
#include <cstring>
#include <format>

namespace ring {
namespace {

constexpr std::size_t kMaxLineCount = 5;
constexpr std::size_t kMaxValueLength = 300;

std::optional<Difference> compare_leaf(const Pattern& pattern, const Leaf& leaf,
                                       const std::byte* value, double tolerance) {
  return find_first_difference(*leaf.type, &pattern.bytes[leaf.offset], value + leaf.offset,
                               {tolerance});
}

std::string_view strip_leading_dot(std::string_view path) {
  return path.substr(path.starts_with('.'));
}

std::string truncate_text(const std::string& text) {
  if (text.size() <= kMaxValueLength) return text;
  return text.substr(0, std::min(text.rfind(' ', kMaxValueLength), kMaxValueLength)) + " ...";
}

}  // namespace

bool matches_pattern(const Pattern& pattern, const std::byte* value, double tolerance) {
  return std::none_of(pattern.given.begin(), pattern.given.end(), [&](const Leaf& leaf) {
    return compare_leaf(pattern, leaf, value, tolerance).has_value();
  });
}

std::string format_difference(std::string_view field, std::string_view expected,
                              std::string_view actual, double tolerance) {
  return std::format("{}: expected {}{}, actual {}",
                     field.empty() ? "value" : strip_leading_dot(field), expected,
                     tolerance > 0 ? std::format(" within {}", tolerance) : "", actual);
}

std::vector<std::string> format_differences(const Pattern& pattern, const std::byte* value,
                                            double tolerance, std::string_view name) {
  std::vector<std::string> lines;
  std::size_t count = 0;
  for (const Leaf& leaf : pattern.given) {
    const std::optional<Difference> found = compare_leaf(pattern, leaf, value, tolerance);
    if (!found || ++count > kMaxLineCount) continue;
    lines.push_back(format_difference(std::string(name) + leaf.path, found->left, found->right,
                                      leaf.type->kind == Type::Kind::floating ? tolerance : 0));
  }
  if (count > kMaxLineCount) lines.push_back(std::format("{} fields differ in all.", count));
  return lines;
}

std::string format_truncated(const Type& type, const std::byte* value) {
  return truncate_text(format_value(type, value));
}

std::string format_truncated(const Pattern& pattern) {
  std::string text;
  for (const Leaf& leaf : pattern.given) {
    std::string value = format_value(*leaf.type, &pattern.bytes[leaf.offset]);
    if (leaf.path.empty()) return value;
    text += std::format("{}{}: {}", text.empty() ? "" : ", ", strip_leading_dot(leaf.path), value);
  }
  return truncate_text('{' + text + '}');
}

std::vector<std::string> format_unmatched(const Unmatched& unmatched,
                                          std::span<const Pattern> patterns,
                                          std::span<const std::byte> values, const Type& type) {
  std::vector<std::string> lines;
  const auto append_lines = [&](const std::vector<std::size_t>& indices, const char* label,
                                auto format_item) {
    for (std::size_t i = 0; i < std::min(indices.size(), kMaxLineCount); ++i) {
      lines.push_back(std::format("{}: {}", label, format_item(indices[i])));
    }
    if (indices.size() > kMaxLineCount) {
      lines.push_back(std::format("{}: {} more", label, indices.size() - kMaxLineCount));
    }
  };
  append_lines(unmatched.patterns, "expected, and not received",
               [&](std::size_t i) { return format_truncated(patterns[i]); });
  append_lines(unmatched.values, "received, and not expected",
               [&](std::size_t i) { return format_truncated(type, &values[i * type.size]); });
  return lines;
}

}  // namespace ring
