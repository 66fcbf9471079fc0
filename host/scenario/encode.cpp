#include "host/scenario/encode.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <ranges>
#include <utility>

#include <ringsim/host/finding.hpp>

#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

using Kind = Type::Kind;

/// The path to a member of a value, as a linked list on the stack. It is formatted only on demand.
struct Path {
  const Path* parent = nullptr;
  const Field* field = nullptr;  // null for an array element
  std::size_t index = 0;
};

std::string format_path(const Path* path) {
  if (path == nullptr) return {};
  return format_path(path->parent) +
         (path->field != nullptr ? "." + path->field->name : std::format("[{}]", path->index));
}

template <class Items>
std::vector<std::string> get_names(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

std::string_view strip_qualifiers(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

bool do_overlap(const Field& a, const Field& b) {
  const auto begin = [](const Field& field) { return 8 * field.offset + field.type->first_bit; };
  const auto end = [&](const Field& field) {
    return begin(field) + (field.type->bits != 0 ? field.type->bits : 8 * field.type->size);
  };
  return begin(a) < end(b) && begin(b) < end(a);
}

/// Writes one value.
struct ValueWriter {
  const std::string& file;
  const NameIndex* buffers;
  std::string_view name;
  std::byte* bytes;
  std::vector<Binding>* bindings = nullptr;
  std::vector<Leaf>* given = nullptr;

  [[noreturn]] void throw_error(const Value& value, const Path* path,
                                const std::string& cause) const {
    throw Error({file, value.line()}, std::format("{}{}: {}", name, format_path(path), cause));
  }

  void write(const Type& type, const Value& value, std::size_t offset, const Path* path) const {
    if (type.kind == Kind::structure) return write_structure(type, value, offset, path);
    if (type.kind == Kind::array && !(is_text(type) && value.is_scalar())) {
      return write_array(type, value, offset, path);
    }
    if (given != nullptr) given->push_back({format_path(path), offset, &type});
    if (type.kind == Kind::pointer) return bind(value, offset, path);
    if (const Value* bits = value.find("bits");
        bits != nullptr && type.kind == Kind::floating && value.items().size() == 1) {
      return write_bits(type, *bits, offset, path);
    }
    if (!value.is_scalar()) {
      throw_error(value, path,
                  std::format("{} takes one value, not {}", type.name, value.describe()));
    }
    if (type.kind == Kind::array) return write_text(type, value, offset, path);
    if (!store_text(type, value.text(), bytes + offset)) {
      throw_error(value, path, describe_invalid_value(type, value.text()));
    }
  }

  /// `{bits: N}` gives the exact bit pattern of a floating-point value.
  void write_bits(const Type& type, const Value& bits, std::size_t offset, const Path* path) const {
    const TypeRef integer = get_builtin_type(std::format("u{}", 8 * type.size));
    if (!store_text(*integer, bits.text(), bytes + offset))
      throw_error(bits, path, describe_invalid_value(*integer, bits.text()));
  }

  void write_structure(const Type& type, const Value& value, std::size_t offset,
                       const Path* path) const {
    if (!value.is_map() && !value.is_list()) {
      throw_error(value, path,
                  std::format("{} is a struct, so it takes {{field: value, ...}}, not {}",
                              type.name, value.describe()));
    }
    if (value.is_list() && value.items().size() > type.fields.size()) {
      throw_error(value, path,
                  std::format("{} values are given, and {} has {}", value.items().size(), type.name,
                              format_count(type.fields.size(), "field")));
    }
    const auto get_field = [&](std::size_t i) {
      return value.is_list() ? &type.fields[i] : find_field(type, value.items()[i].key());
    };
    for (std::size_t i = 0; i < value.items().size(); ++i) {
      const Value& member = value.items()[i];
      const Field* field = get_field(i);
      if (field == nullptr) {
        throw_error(member, path,
                    std::format("{} has no field {}{}", type.name, quote(member.key()),
                                format_suggestion(member.key(), get_names(type.fields))));
      }
      for (std::size_t j = 0; field->is_union_alternative && j < value.items().size(); ++j) {
        const Field* other = get_field(j);
        if (j == i || other == nullptr || !do_overlap(*field, *other)) continue;
        throw_error(member, path,
                    std::format("{} and {} share their bytes in a union, so give only one",
                                quote(other->name), quote(field->name)));
      }
      const Path inner{path, field};
      write(*field->type, member, offset + field->offset, &inner);
    }
  }

  void write_array(const Type& type, const Value& value, std::size_t offset,
                   const Path* path) const {
    if (!value.is_list()) {
      throw_error(value, path, std::format("an array takes a list, not {}", value.describe()));
    }
    if (value.items().size() > type.count) {
      throw_error(value, path,
                  std::format("{} values are given, and the array holds {}", value.items().size(),
                              type.count));
    }
    for (std::size_t i = 0; i < value.items().size(); ++i) {
      const Path inner{path, nullptr, i};
      write(*type.element, value.items()[i], offset + i * type.element->size, &inner);
    }
  }

  void write_text(const Type& type, const Value& value, std::size_t offset,
                  const Path* path) const {
    const std::string& text = value.text();
    if (text.size() > type.count) {
      throw_error(value, path,
                  std::format("{} is {} bytes long, and the array holds {}", quote(text),
                              text.size(), type.count));
    }
    std::memcpy(bytes + offset, text.data(), text.size());
  }

  void bind(const Value& value, std::size_t offset, const Path* path) const {
    if (value.is_null() || value.text() == "nullptr" || value.text() == "0" ||
        value.text() == "0x0") {
      return;
    }
    if (buffers == nullptr || bindings == nullptr) {
      throw_error(value, path, "a pointer cannot be given here");
    }
    if (const auto found = buffers->find(value.text()); found != buffers->end()) {
      bindings->push_back({offset, found->second});
      return;
    }
    throw_error(value, path,
                std::format("a pointer takes the name of a buffer, and {} is not one{}",
                            value.describe(), format_suggestion(value.text(), get_keys(*buffers))));
  }
};

}  // namespace

std::vector<std::string> get_keys(const NameIndex& index) {
  return std::views::keys(index) | std::ranges::to<std::vector>();
}

bool is_scalar(const Type& type) {
  return type.kind != Kind::array && type.kind != Kind::structure;
}

bool store_number(const Type& type, Number number, std::byte* out) {
  if (type.kind == Kind::floating) {
    const double rounded = round_floating(type, number);
    store_floating(type, out, rounded);
    return std::isfinite(rounded) || !std::isfinite(number);
  }
  // Plain char is commonly used as a byte, so both -128 and 255 are accepted.
  const std::uint64_t highest = type.kind == Kind::character ? 255 : get_max_integer(type);
  if (!is_integer(number) || number < get_min_integer(type) || number > highest) return false;
  store_integer(type, out,
                number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                           : static_cast<std::uint64_t>(number));
  return true;
}

bool store_text(const Type& type, std::string_view text, std::byte* out) {
  if (type.kind == Kind::floating) {
    const std::optional<double> number = parse_floating(text, type.size);
    return number && store_number(type, *number, out);
  }
  for (const Enumerator& enumerator : type.enumerators) {
    if (enumerator.name != strip_qualifiers(text)) continue;
    store_integer(type, out, enumerator.value);
    return true;
  }
  std::optional<Number> number = parse_number(text);
  if (!number && type.kind == Kind::boolean) number = parse_boolean(text);
  if (!number && type.kind == Kind::character && text.size() == 1) number = text[0];
  return number && store_number(type, *number, out);
}

std::string describe_invalid_value(const Type& type, std::string_view text) {
  const std::optional<Number> number = parse_number(text);
  if (type.kind == Kind::boolean) return quote(text) + " is neither true nor false";
  if (!number && type.kind == Kind::enumeration) {
    return std::format("{} has no enumerator {}{}", type.name, quote(text),
                       format_suggestion(strip_qualifiers(text), get_names(type.enumerators)));
  }
  if (!number && type.kind == Kind::character) {
    return quote(text) + " is neither one ASCII character nor a number";
  }
  if (!number && text.find_first_of(",;") != std::string_view::npos) {
    return quote(text) +
           " is not a number; a number has a decimal point, and no comma or semicolon";
  }
  if (!number) return quote(text) + " is not a number";
  if (type.kind == Kind::floating) {
    return std::format("{} does not fit {}, whose maximum is {}", quote(text), type.name,
                       format_float(get_floating_limits(type).max));
  }
  if (!is_integer(*number)) {
    return std::format("{} is not an integer, so it does not fit {}", quote(text), type.name);
  }
  return std::format("{} does not fit {}, which holds {} to {}", quote(text), type.name,
                     get_min_integer(type), get_max_integer(type));
}

Encoder::Encoder(std::string file, const NameIndex* buffers)
    : file_(std::move(file)), buffers_(buffers) {}

Encoded Encoder::encode(const Type& type, const Value& value, std::string_view name) const {
  Encoded encoded{Bytes(type.size)};
  const bool is_name =
      is_text(type) || std::ranges::contains(type.enumerators, value.text(), &Enumerator::name);
  if (value.is_absent() || (value.is_null() && !is_name)) return encoded;
  ValueWriter{file_, buffers_, name, encoded.bytes.data(), &encoded.bindings}.write(type, value, 0,
                                                                                    {});
  return encoded;
}

void Encoder::append(const Type& type, const Value& value, std::string_view name,
                     Bytes& bytes) const {
  const std::size_t start = bytes.size();
  bytes.resize(start + type.size);
  ValueWriter{file_, buffers_, name, bytes.data() + start}.write(type, value, 0, {});
}

Pattern Encoder::pattern(const Type& type, const Value& value, std::string_view name) const {
  Pattern pattern{{Bytes(type.size)}};
  ValueWriter{file_, buffers_, name, pattern.bytes.data(), &pattern.bindings, &pattern.given}.write(
      type, value, 0, {});
  return pattern;
}

}  // namespace ring
