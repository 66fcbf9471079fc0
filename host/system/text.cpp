#include "host/system/text.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>

namespace ring {
namespace {

template <std::floating_point Float>
std::string format_shortest(Float value) {
  std::array<char, 32> buffer{};
  const auto format_as = [&](std::chars_format notation) {
    return std::string(buffer.data(),
                       std::to_chars(buffer.begin(), buffer.end(), value, notation).ptr);
  };
  std::string scientific = format_as(std::chars_format::scientific);
  if (!std::isfinite(value)) return scientific;
  const std::size_t exponent_index = scientific.find('e');
  const int exponent = std::stoi(scientific.substr(exponent_index + 1));
  if (exponent < -4 || exponent >= 16) return scientific;

  // Fixed notation prints every digit of a large integer, so pad the shortest digits with zeros.
  std::string digits = scientific.substr(0, exponent_index);
  std::erase(digits, '.');
  const int zero_count = exponent + 1 + std::signbit(value) - static_cast<int>(digits.size());
  return zero_count >= 0 ? digits + std::string(zero_count, '0')
                         : format_as(std::chars_format::fixed);
}

}  // namespace

std::string format_float(float value) { return format_shortest(value); }
std::string format_float(double value) { return format_shortest(value); }

std::string format_count(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return std::format("1 {}", singular);
  return plural.empty() ? std::format("{} {}s", count, singular)
                        : std::format("{} {}", count, plural);
}

DecodedCharacter decode_utf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return {};
  char32_t code_point = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return {};
    code_point = code_point << 6 | (c & 0x3F);
  }
  constexpr char32_t kMinCodePoint[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code_point >= 0xD800 && code_point < 0xE000;
  if (code_point < kMinCodePoint[length - 2] || code_point > 0x10FFFF || is_surrogate) return {};
  return {code_point, length};
}

}  // namespace ring
