#include "host/reflection/pointer_binding.hpp"

#include <algorithm>

namespace ring {
namespace {

bool is_byte_array(const Type& type) {
  if (type.kind == Type::Kind::array) return is_byte_array(*type.element);
  return type.size == 1 && type.kind != Type::Kind::structure && type.kind != Type::Kind::boolean &&
         type.enumerators.empty();
}

bool is_aggregate(const Type& type) {
  return type.kind == Type::Kind::array || type.kind == Type::Kind::structure;
}

bool is_same_scalar(const Type& a, const Type& b) {
  if (a.kind == Type::Kind::floating || b.kind == Type::Kind::floating)
    return a.kind == b.kind && a.size == b.size && a.is_bfloat16 == b.is_bfloat16;
  if (a.bits > 0 || b.bits > 0) return true;  // a bit-field is stored in any integer
  // The compiler chooses the signedness of an unscoped enumeration.
  const bool has_enumeration =
      a.kind == Type::Kind::enumeration || b.kind == Type::Kind::enumeration;
  return a.size == b.size && (has_enumeration || is_signed(a) == is_signed(b));
}

/// Whether `type` consists only of `part`. A union does if its widest member does.
bool consists_of(const Type& type, const Type& part) {
  if (type.kind == Type::Kind::structure && part.kind == Type::Kind::structure &&
      type.name == part.name && type.size == part.size)
    return true;
  if (!is_aggregate(type)) return !is_aggregate(part) && is_same_scalar(type, part);
  if (type.kind == Type::Kind::array) return consists_of(*type.element, part);
  return !type.fields.empty() && std::ranges::all_of(type.fields, [&](const Field& field) {
    return field.is_union_alternative || consists_of(*field.type, part);
  });
}

}  // namespace

bool is_bindable(const Type& pointer, const Type& element) {
  if (!pointer.element || pointer.element->size == 0) return true;
  const Type& pointee = *pointer.element;
  if (is_byte_array(pointee) || is_byte_array(element)) return true;
  // u16 holds the bits of a 16-bit floating-point type.
  const bool is_raw_half = element.kind == Type::Kind::unsigned_integer && element.size == 2 &&
                           std::ranges::all_of(get_leaves(pointee), [](const Leaf& leaf) {
                             return leaf.type->size == 2;
                           });
  return is_raw_half || consists_of(pointee, element) || consists_of(element, pointee);
}

}  // namespace ring
