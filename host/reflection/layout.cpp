// Built-in types, and navigation within a type.
#include <algorithm>
#include <format>

#include <ringsim/host/type.hpp>

namespace ring {
namespace {

using Kind = Type::Kind;

void collect_leaves(const Type& type, const std::string& path, std::size_t offset,
                    std::vector<Leaf>& result) {
  if (type.kind == Kind::structure) {
    for (const Field& field : type.fields) {
      if (field.is_union_alternative) continue;
      collect_leaves(*field.type, std::format("{}.{}", path, field.name), offset + field.offset,
                     result);
    }
  } else if (type.kind == Kind::array && !is_text(type)) {
    for (std::size_t i = 0; i < type.count; ++i) {
      collect_leaves(*type.element, std::format("{}[{}]", path, i), offset + i * type.element->size,
                     result);
    }
  } else {
    result.push_back({path, offset, &type});
  }
}

}  // namespace

TypeRef get_builtin_type(std::string_view name) {
  static const std::vector<TypeRef> kTypes = [] {
    std::vector<TypeRef> types;
    const auto add = [&](Kind kind, std::string name, std::size_t size) {
      types.push_back(std::make_shared<const Type>(Type{kind, std::move(name), size}));
    };
    for (const std::size_t size : {1, 2, 4, 8}) {
      add(Kind::signed_integer, std::format("i{}", 8 * size), size);
      add(Kind::unsigned_integer, std::format("u{}", 8 * size), size);
    }
    types.push_back(std::make_shared<const Type>(
        Type{.kind = Kind::floating, .name = "bf16", .size = 2, .is_bfloat16 = true}));
    add(Kind::floating, "f16", 2);
    add(Kind::floating, "f32", 4);
    add(Kind::floating, "f64", 8);
    add(Kind::boolean, "bool", 1);
    return types;
  }();
  const auto result = std::ranges::find(kTypes, name, &Type::name);
  return result == kTypes.end() ? nullptr : *result;
}

TypeRef make_array_type(TypeRef element, std::size_t count) {
  Type array{Kind::array, element->name, element->size * count};
  const std::size_t inner = element->kind == Kind::array ? array.name.find('[') : std::string::npos;
  array.name.insert(std::min(inner, array.name.size()), std::format("[{}]", count));
  array.element = std::move(element);
  array.count = count;
  return std::make_shared<const Type>(std::move(array));
}

const Field* find_field(const Type& type, std::string_view name) {
  const auto result = std::ranges::find(type.fields, name, &Field::name);
  return result == type.fields.end() ? nullptr : &*result;
}

bool is_text(const Type& type) {
  return type.kind == Kind::array && type.element->kind == Kind::character;
}

std::string get_path_at(const Type& type, std::size_t offset) {
  if (type.kind == Kind::array && type.element->size > 0) {
    const std::size_t stride = type.element->size;
    return std::format("[{}]{}", offset / stride, get_path_at(*type.element, offset % stride));
  }
  for (const Field& field : type.fields) {
    if (!field.is_union_alternative && offset >= field.offset &&
        offset - field.offset < field.type->size) {
      return std::format(".{}{}", field.name, get_path_at(*field.type, offset - field.offset));
    }
  }
  return {};
}

std::vector<Leaf> get_leaves(const Type& type) {
  std::vector<Leaf> result;
  collect_leaves(type, "", 0, result);
  return result;
}

}  // namespace ring
