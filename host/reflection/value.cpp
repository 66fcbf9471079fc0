// Loads, stores, formats and compares values of a reflected type.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <format>

#include <ringsim/host/type.hpp>

#include "host/system/text.hpp"

namespace ring {
namespace {

using Kind = Type::Kind;
/// A 64-bit field of a packed struct can straddle nine bytes.
using Window = unsigned __int128;

unsigned get_bit_width(const Type& type) { return type.bits != 0 ? type.bits : 8 * type.size; }
std::uint64_t get_bit_mask(const Type& type) {
  return ~std::uint64_t{0} >> (64 - get_bit_width(type));
}

template <class T>
T load_unaligned(const std::byte* value) {
  T result;
  std::memcpy(&result, value, sizeof result);
  return result;
}

/// Calls `visitor` with a value of the C++ type that represents the floating-point `type`.
template <class Visitor>
auto visit_floating(const Type& type, Visitor visitor) {
  if (type.size == 4) return visitor(float{});
  if (type.size == 8) return visitor(double{});
  return type.is_bfloat16 ? visitor(__bf16{}) : visitor(_Float16{});
}

Window load_window(const Type& type, const std::byte* value) {
  if (type.size == 4) return load_unaligned<std::uint32_t>(value);
  if (type.size == 8) return load_unaligned<std::uint64_t>(value);
  Window window = 0;
  std::memcpy(&window, value, type.size);
  return window;
}

std::string_view get_text(const Type& type, const std::byte* value) {
  const auto* text = reinterpret_cast<const char*>(value);
  return {text, strnlen(text, type.count)};
}

/// Whether `text` is well-formed UTF-8 without the C1 controls, which YAML does not allow.
bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto [code_point, length] = decode_utf8(text);
    if (length == 0 || (code_point >= 0x80 && code_point < 0xA0)) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string quote_text(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n') {
      out += "\\n";
    } else if (std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      out += std::format("\\x{:02x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out + '"';
}

/// Quotes the names that YAML would read as null.
std::string format_name(const std::string& name) {
  return name == "null" || name == "Null" ? quote_text(name) : name;
}

std::string format_floating(const Type& type, const std::byte* value) {
  const double number = load_floating(type, value);
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number < 0 ? "-.inf" : ".inf";
  if (number == 0 && std::signbit(number)) return "-0.0";
  if (type.size == 8) return format_float(number);
  // A 16-bit value gets the fewest digits that round-trip, unless it is a small integer.
  const bool is_small_integer = std::trunc(number) == number && std::abs(number) < 1e7;
  for (int digits = 1; type.size == 2 && !is_small_integer && digits <= 5; ++digits) {
    const double candidate = std::stod(std::format("{:.{}g}", number, digits));
    if (round_floating(type, candidate) == number) return format_float(candidate);
  }
  return format_float(static_cast<float>(number));
}

std::string format_integer(const Type& type, const std::byte* value) {
  const std::uint64_t integer = load_integer(type, value);
  return is_signed(type) ? std::to_string(static_cast<std::int64_t>(integer))
                         : std::to_string(integer);
}

std::string format_array(const Type& type, const std::byte* value) {
  const bool text = is_text(type);
  if (text && is_utf8(get_text(type, value))) return quote_text(get_text(type, value));
  std::string out = "[";
  for (std::size_t i = 0; i < type.count; ++i, value += type.element->size) {
    if (i > 0) out += ", ";
    out += text ? format_integer(*type.element, value) : format_value(*type.element, value);
  }
  return out + ']';
}

std::string format_structure(const Type& type, const std::byte* value) {
  std::string out = "{";
  for (const Field& field : type.fields) {
    if (field.is_union_alternative) continue;
    if (out.size() > 1) out += ", ";
    out += std::format("{}: {}", format_name(field.name),
                       format_value(*field.type, value + field.offset));
  }
  return out + '}';
}

bool are_leaves_equal(const Type& type, const std::byte* left, const std::byte* right,
                      double tolerance) {
  if (type.kind == Kind::array) return get_text(type, left) == get_text(type, right);
  if (type.kind != Kind::floating) return load_integer(type, left) == load_integer(type, right);
  const double a = load_floating(type, left), b = load_floating(type, right);
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance;
}

/// Paths are formatted only where bytes differ, so equal values cost one memcmp.
std::optional<Difference> compare_recursively(const Type& type, const std::byte* left,
                                              const std::byte* right, const Leeway& options,
                                              const std::string& path) {
  const auto compare_member = [&](const Type& member, std::size_t offset, const auto& name) {
    return std::memcmp(left + offset, right + offset, member.size) == 0
               ? std::nullopt
               : compare_recursively(member, left + offset, right + offset, options, path + name());
  };
  for (const std::string& pattern : options.ignore) {
    if (matches_path(pattern, path)) return std::nullopt;
  }
  if (type.kind == Kind::structure) {
    for (const Field& field : type.fields) {
      if (field.is_union_alternative) continue;
      const auto name = [&] { return "." + field.name; };
      if (auto found = compare_member(*field.type, field.offset, name)) return found;
    }
  } else if (type.kind == Kind::array && !is_text(type)) {
    for (std::size_t i = 0; i < type.count; ++i) {
      const auto name = [&] { return std::format("[{}]", i); };
      if (auto found = compare_member(*type.element, i * type.element->size, name)) return found;
    }
  } else if (!are_leaves_equal(type, left, right, options.tolerance)) {
    return Difference{path, format_value(type, left), format_value(type, right)};
  }
  return std::nullopt;
}

}  // namespace

bool is_signed(const Type& type) {
  if (type.kind == Kind::enumeration) return type.element && is_signed(*type.element);
  return type.kind == Kind::signed_integer || type.kind == Kind::character;
}

std::int64_t get_min_integer(const Type& type) {
  return is_signed(type) ? static_cast<std::int64_t>(~get_max_integer(type)) : 0;
}

std::uint64_t get_max_integer(const Type& type) {
  return type.kind == Kind::boolean ? 1 : get_bit_mask(type) >> (is_signed(type) ? 1 : 0);
}

std::uint64_t load_integer(const Type& type, const std::byte* value) {
  const std::uint64_t mask = get_bit_mask(type);
  const auto bits = static_cast<std::uint64_t>(load_window(type, value) >> type.first_bit) & mask;
  return is_signed(type) && bits > mask / 2 ? bits | ~mask : bits;
}

void store_integer(const Type& type, std::byte* value, std::uint64_t integer) {
  Window window = integer;
  if (type.bits != 0) {
    const Window mask = Window{get_bit_mask(type)} << type.first_bit;
    window = (load_window(type, value) & ~mask) | (window << type.first_bit & mask);
  }
  std::memcpy(value, &window, type.size);
}

FloatingLimits get_floating_limits(const Type& type) {
  const int digits = type.size == 8 ? 53 : type.size == 4 ? 24 : type.is_bfloat16 ? 8 : 11;
  const int exponent_bits = static_cast<int>(8 * type.size) - digits;
  const int max_exponent = (1 << (exponent_bits - 1)) - 1;
  return {digits, std::ldexp(2 - std::ldexp(1.0, 1 - digits), max_exponent),
          std::ldexp(1.0, 1 - max_exponent), std::ldexp(1.0, 2 - max_exponent - digits)};
}

double round_floating(const Type& type, long double number) {
  return visit_floating(type,
                        [&]<class T>(T) { return static_cast<double>(static_cast<T>(number)); });
}

double load_floating(const Type& type, const std::byte* value) {
  return visit_floating(type,
                        [&]<class T>(T) { return static_cast<double>(load_unaligned<T>(value)); });
}

void store_floating(const Type& type, std::byte* value, double number) {
  visit_floating(type, [&]<class T>(T) {
    const auto rounded = static_cast<T>(number);
    std::memcpy(value, &rounded, sizeof rounded);
  });
}

std::string format_value(const Type& type, const std::byte* value) {
  switch (type.kind) {
    case Kind::structure: return format_structure(type, value);
    case Kind::array: return format_array(type, value);
    case Kind::floating: return format_floating(type, value);
    case Kind::boolean:
      if (load_integer(type, value) <= 1) return load_integer(type, value) != 0 ? "true" : "false";
      break;
    case Kind::pointer: return std::format("{:#x}", load_integer(type, value));
    case Kind::character: {
      const auto c = static_cast<char>(load_integer(type, value));
      if (c >= ' ' && c <= '~' && (c < '0' || c > '9')) return quote_text({&c, 1});
      break;
    }
    case Kind::enumeration:
      for (const Enumerator& enumerator : type.enumerators) {
        if (static_cast<std::uint64_t>(enumerator.value) != load_integer(type, value)) continue;
        return format_name(enumerator.name);
      }
      break;
    case Kind::signed_integer:
    case Kind::unsigned_integer: break;
  }
  return format_integer(type, value);
}

bool matches_path(std::string_view pattern, std::string_view path) {
  const auto take_component = [](std::string_view& rest) {
    if (rest.starts_with('.')) rest.remove_prefix(1);
    const std::string_view component = rest.substr(0, rest.find_first_of(".[", 1));
    rest.remove_prefix(component.size());
    return component;
  };
  if (pattern.empty()) return false;
  while (!pattern.empty()) {
    const std::string_view pattern_component = take_component(pattern);
    std::string_view component = take_component(path);
    while (component.starts_with('[') && !pattern_component.starts_with('['))
      component = take_component(path);
    if (component != pattern_component) return false;
  }
  return true;
}

std::optional<Difference> find_first_difference(const Type& type, const std::byte* left,
                                                const std::byte* right, const Leeway& options) {
  if (type.size == 0 || std::memcmp(left, right, type.size) == 0) return std::nullopt;
  return compare_recursively(type, left, right, options, "");
}

}  // namespace ring
