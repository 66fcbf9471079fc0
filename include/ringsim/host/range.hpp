// Constraints on the fields of generated messages.
#pragma once

#include <string>
#include <utility>

namespace ring {

/// An inclusive range. `field` is a path such as "count", "order.price" or "levels[3]". The path of
/// an array or struct bounds every number in it. The most specific range applies.
struct Range {
  template <class Low, class High>
  Range(std::string field, Low low, High high)
      : field(std::move(field)),
        low(static_cast<long double>(low)),
        high(static_cast<long double>(high)) {}

  bool operator==(const Range&) const = default;

  std::string field;
  long double low, high;  // wide enough for every 64-bit integer
};

/// Only the first `count` elements of `array` are significant. Both are field paths.
struct ArrayLength {
  std::string array;
  std::string count;
};

}  // namespace ring
