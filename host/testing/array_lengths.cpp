#include "host/testing/array_lengths.hpp"

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include <ringsim/host/finding.hpp>

#include "host/system/wording.hpp"

namespace ring {
namespace {

/// `path` is a sequence of member names, separated by dots.
std::optional<Field> find_nested_field(const TypeRef& type, std::string_view path) {
  Field result{.type = type};
  for (const auto name : std::views::split(path, '.')) {
    const Field* field = find_field(*result.type, std::string_view(name));
    if (field == nullptr) return std::nullopt;
    result = {field->name, result.offset + field->offset, field->type};
  }
  return result;
}

TypeRef resize_nested_array(const Type& type, std::string_view path, std::size_t length) {
  if (path.empty()) return make_array_type(type.element, length);
  const std::string_view name = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(path.size(), name.size() + 1));
  Type copy = type;
  Field& field = *std::ranges::find(copy.fields, name, &Field::name);
  field.type = resize_nested_array(*field.type, path, length);
  return std::make_shared<const Type>(std::move(copy));
}

}  // namespace

std::size_t ArrayLengths::Entry::get_length(const std::byte* value) const {
  const std::uint64_t length = load_integer(*count.type, value + count.offset);
  if (is_signed(*count.type) && static_cast<std::int64_t>(length) < 0) return 0;
  return std::min<std::uint64_t>(length, array.type->count);
}

ArrayLengths::ArrayLengths(TypeRef type, std::span<const ArrayLength> lengths)
    : type_(std::move(type)) {
  for (const ArrayLength& length : lengths) {
    const std::optional<Field> array =
        type_ ? find_nested_field(type_, length.array) : std::nullopt;
    if (!array) continue;
    if (array->type->kind != Type::Kind::array) {
      throw Error(std::format("lengths: {} of {} is {}, not an array", quote(length.array),
                              type_->name, array->type->name));
    }
    const std::optional<Field> count = find_nested_field(type_, length.count);
    if (!count || (count->type->kind != Type::Kind::signed_integer &&
                   count->type->kind != Type::Kind::unsigned_integer)) {
      throw Error(std::format("lengths: {} has the array {}, but no integer field {}", type_->name,
                              quote(length.array), quote(length.count)));
    }
    entries_.push_back({length, *array, *count});
  }
}

void ArrayLengths::zero_unused_elements(std::byte* value) const {
  for (const Entry& entry : entries_) {
    const Type& type = *entry.array.type;
    std::byte* array = value + entry.array.offset;
    std::fill(array + entry.get_length(value) * type.element->size, array + type.size, std::byte{});
  }
}

TypeRef ArrayLengths::get_used_type(const std::byte* value) const {
  TypeRef type = type_;
  for (const Entry& entry : entries_)
    type = resize_nested_array(*type, entry.paths.array, entry.get_length(value));
  return type;
}

}  // namespace ring
