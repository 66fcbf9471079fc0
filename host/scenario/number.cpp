#include "host/scenario/number.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>

#include "host/system/wording.hpp"

namespace ring {
namespace {

template <class T, class... Base>
bool parse_entire_text(std::string_view text, T& number, Base... base) {
  const char* end = text.data() + text.size();
  const auto [parsed_end, error] = std::from_chars(text.data(), end, number, base...);
  return error == std::errc() && parsed_end == end;
}

/// Rewrites YAML's number syntax into the syntax of strtod.
std::string to_c_syntax(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::string out = to_lowercase(text.substr(0, text.find_last_not_of(' ') + 1));
  const std::size_t start = out.starts_with('-') || out.starts_with('+') ? 1 : 0;
  if (out.size() > start && std::isdigit(static_cast<unsigned char>(out[start])) != 0) {
    std::erase(out, '_');
  }
  const std::string digits = out.substr(start);
  std::uint64_t integer = 0;
  if (digits == ".inf" || digits == ".nan") return out.erase(start, 1);
  if ((digits.starts_with("0b") && parse_entire_text(digits.substr(2), integer, 2)) ||
      (digits.starts_with("0o") && parse_entire_text(digits.substr(2), integer, 8))) {
    return out.substr(0, start) + std::to_string(integer);
  }
  return out;
}

/// Returns `overflow_value` on overflow.
template <class T>
std::optional<T> convert_with(std::string_view text, T (*to_number)(const char*, char**),
                              std::optional<T> overflow_value) {
  const std::string c_text = to_c_syntax(text);
  char* parsed_end = nullptr;
  errno = 0;
  const T number = to_number(c_text.c_str(), &parsed_end);
  if (c_text.empty() || parsed_end != c_text.c_str() + c_text.size()) return std::nullopt;
  return errno == ERANGE && std::isinf(number) ? overflow_value : number;
}

template <class T>
std::optional<double> parse_as(std::string_view text, T (*to_number)(const char*, char**)) {
  if (T number; parse_entire_text(text, number)) return number;
  return convert_with<T>(text, to_number, std::nullopt);
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (std::int64_t integer; parse_entire_text(text, integer)) return integer;
  return convert_with<Number>(text, std::strtold, std::numeric_limits<Number>::max());
}

std::optional<double> parse_floating(std::string_view text, unsigned bytes) {
  return bytes == 4 ? parse_as(text, std::strtof) : parse_as(text, std::strtod);
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string token = to_lowercase(text);
  if (token == "true" || token == "yes" || token == "on" || token == "1") return true;
  if (token == "false" || token == "no" || token == "off" || token == "0") return false;
  return std::nullopt;
}

bool is_integer(Number number) { return std::isfinite(number) && std::trunc(number) == number; }

}  // namespace ring
