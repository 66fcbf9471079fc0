// Text formatting that std::format does not offer.
#pragma once

#include <cstdint>
#include <format>
#include <ranges>
#include <string>
#include <string_view>

namespace ring {

template <std::ranges::input_range Range>
std::string join(Range&& items, std::string_view separator) {
  std::string text;
  for (std::string_view prefix; const auto& item : items) {
    text += std::format("{}{}", prefix, item);
    prefix = separator;
  }
  return text;
}

/// The shortest digits that read back as `value`, in fixed notation from 1e-4 up to 1e16.
/// std::format alone would print 100000 as 1e+05.
std::string format_float(float value);
std::string format_float(double value);

/// "1 reply", "2 replies". `plural` defaults to `singular` with an s.
std::string format_count(std::uint64_t count, std::string_view singular,
                         std::string_view plural = {});

struct DecodedCharacter {
  char32_t code_point = 0;
  std::size_t length = 0;  // in bytes; 0 for an ill-formed sequence
};

/// Decodes the first UTF-8 sequence of `text`, which must not be empty.
DecodedCharacter decode_utf8(std::string_view text);

}  // namespace ring
