#include "host/scenario/npy.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <ranges>
#include <string>

#include <ringsim/host/finding.hpp>

#include "host/scenario/yaml.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 1 << 16;

/// Removes the header from the front of `contents`.
std::string_view consume_header(std::string_view& contents) {
  const auto consume = [&](std::size_t bytes) {
    if (bytes > contents.size()) throw Error("it is truncated within its header");
    const std::string_view front = contents.substr(0, bytes);
    contents.remove_prefix(bytes);
    return front;
  };
  if (consume(kMagic.size()) != kMagic) throw Error("it does not start with the .npy magic string");
  const int version = static_cast<unsigned char>(consume(2)[0]);
  if (version < 1 || version > 3)
    throw Error(std::format("its format version is {}, and must be from 1 to 3", version));
  const std::string_view length_bytes = consume(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) {
    throw Error(std::format("its header is corrupt: the length is {} bytes, and the maximum is {}",
                            length, kMaxHeaderBytes));
  }
  return consume(length);
}

/// The header is a Python dictionary, which is YAML once its tuples are lists.
Value parse_header(std::string_view header) {
  std::string text(header);
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  try {
    return parse_yaml(text);
  } catch (const Error&) {
    return {};
  }
}

TypeRef parse_dtype(const Value& description, const Type& target) {
  const std::string& code = description.text();
  if (code.ends_with("V2") && target.is_bfloat16) return get_builtin_type("bf16");
  TypeRef type;
  if (code.size() == 3 && std::string_view("<>|=").find(code[0]) != std::string_view::npos) {
    type = get_builtin_type(code.ends_with("b1") ? "bool"
                                                 : code[1] + std::to_string(8 * (code[2] - '0')));
  }
  if (type) return type;
  throw Error(
      std::format("its dtype is {}; integers, float16, float32, float64 and bool can be read, and "
                  "a .bin file holds anything else",
                  description.is_list() ? "structured" : quote(code)));
}

}  // namespace

Number NpyArray::at(std::size_t index) const {
  if (!fortran_shape.empty()) {
    // The last coordinate varies fastest in C order, and slowest in Fortran order.
    std::size_t fortran_index = 0;
    for (const std::size_t extent : std::views::reverse(fortran_shape)) {
      fortran_index = fortran_index * extent + index % extent;
      index /= extent;
    }
    index = fortran_index;
  }
  std::byte bytes[8];
  std::memcpy(bytes, data.data() + index * type->size, type->size);
  if (big_endian) std::reverse(bytes, bytes + type->size);
  if (type->kind == Type::Kind::floating) return load_floating(*type, bytes);
  const std::uint64_t integer = load_integer(*type, bytes);
  return is_signed(*type) ? Number(static_cast<std::int64_t>(integer)) : Number(integer);
}

NpyArray parse_npy(std::string_view contents, const Type& target) {
  const Value header = parse_header(consume_header(contents));
  const Value* description = header.find("descr");
  const Value* order = header.find("fortran_order");
  const Value* shape = header.find("shape");
  if (description == nullptr || order == nullptr || shape == nullptr || !shape->is_list() ||
      (order->text() != "True" && order->text() != "False")) {
    throw Error("its header is corrupt: it needs descr, a boolean fortran_order and a shape tuple");
  }
  NpyArray array{.type = parse_dtype(*description, target),
                 .big_endian = description->text().starts_with('>'),
                 .data = contents};

  Number count = 1;

  for (const Value& dimension : shape->items()) {
    const Number extent = parse_number(dimension.text()).value_or(-1);
    if (!is_integer(extent) || extent < 0 || extent > SIZE_MAX) {
      throw Error(std::format("its header is corrupt: the shape has the invalid extent {}",
                              quote(dimension.text())));
    }
    count *= extent;
    if (order->text() == "True" && extent > 1)
      array.fortran_shape.push_back(static_cast<std::size_t>(extent));
  }
  if (const Number bytes = count * array.type->size; bytes != contents.size()) {
    throw Error(std::format("it is {}: its shape needs {} bytes of data, and there are {}",
                            bytes < contents.size() ? "too long" : "truncated",
                            static_cast<double>(bytes), contents.size()));
  }
  array.count = contents.size() / array.type->size;
  return array;
}

}  // namespace ring
