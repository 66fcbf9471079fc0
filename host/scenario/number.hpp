// Parses numbers and booleans: 42, +42, 042, 1_000, 0x2A, 0b101, 0o52, 4.2e1, .inf, .nan, true,
// Yes. A leading zero does not mean octal.
#pragma once

#include <optional>
#include <string_view>

namespace ring {

/// Represents every signed and unsigned 64-bit integer exactly.
using Number = long double;

/// Returns nullopt if `text` is not a number, and the maximum Number on overflow.
std::optional<Number> parse_number(std::string_view text);
/// Rounds to float if `bytes` is 4, and otherwise to double. Returns nullopt if `text` is not a
/// number or overflows.
std::optional<double> parse_floating(std::string_view text, unsigned bytes);
std::optional<bool> parse_boolean(std::string_view text);

bool is_integer(Number number);

}  // namespace ring
