// Compares values with patterns, and formats the differences.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/scenario/encode.hpp"

namespace ring {

bool matches_pattern(const Pattern& pattern, const std::byte* value, double tolerance);

/// Lines such as "running: expected 106, actual 107", for the first few fields that differ. `name`
/// is the prefix of each field's path.
std::vector<std::string> format_differences(const Pattern& pattern, const std::byte* value,
                                            double tolerance, std::string_view name = {});
/// One such line.
std::string format_difference(std::string_view field, std::string_view expected,
                              std::string_view actual, double tolerance = 0);

/// The value in scenario syntax, truncated if it is long.
std::string format_truncated(const Type& type, const std::byte* value);
/// The fields that `pattern` specifies.
std::string format_truncated(const Pattern& pattern);

/// The indices outside a maximum matching of values to patterns.
struct Unmatched {
  std::vector<std::size_t> patterns, values;
};

/// `values` holds values of `size` bytes each. The time is nearly linear, unless only a
/// combination of floating-point fields distinguishes the patterns.
Unmatched match_unordered(std::span<const Pattern> patterns, std::span<const std::byte> values,
                          std::size_t size, double tolerance);

/// Lines for the first few unmatched patterns and values.
std::vector<std::string> format_unmatched(const Unmatched& unmatched,
                                          std::span<const Pattern> patterns,
                                          std::span<const std::byte> values, const Type& type);

}  // namespace ring
