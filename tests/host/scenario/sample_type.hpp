// A reflected struct with a field of every kind, made without a compiler.
#pragma once

#include <memory>

#include <ringsim/host/type.hpp>

namespace ring::test {

inline TypeRef make_sample_type() {
  using Kind = Type::Kind;
  const auto shared = [](const Type& type) { return std::make_shared<const Type>(type); };
  const TypeRef side = shared({.kind = Kind::enumeration,
                               .name = "Side",
                               .size = 1,
                               .element = get_builtin_type("u8"),
                               .enumerators = {{"Buy", 0}, {"Sell", 1}}});
  const TypeRef character = shared({.kind = Kind::character, .name = "char", .size = 1});
  return shared({.kind = Kind::structure,
                 .name = "Order",
                 .size = 32,
                 .fields = {{"id", 0, get_builtin_type("u64")},
                            {"price", 8, get_builtin_type("f32")},
                            {"levels", 12, make_array_type(get_builtin_type("i16"), 3)},
                            {"side", 18, side},
                            {"open", 19, get_builtin_type("bool")},
                            {"mark", 20, character},
                            {"name", 21, make_array_type(character, 4)}}});
}

}  // namespace ring::test
