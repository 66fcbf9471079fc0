#include "sim/diagnostics/memory_description.hpp"

#include <algorithm>
#include <format>

#include "sim/state/loaded_module.hpp"

namespace ring::sim {
namespace {

/// Whether `predicate` is true of `type` or of a part of it that contains byte `offset`. It is
/// called with the outermost part first.
template <class Predicate>
bool test_enclosing_types(const Type& type, std::size_t offset, Predicate predicate) {
  if (type.size == 0) return false;
  offset %= type.size;
  if (predicate(type, offset)) return true;
  if (type.kind == Type::Kind::array) return test_enclosing_types(*type.element, offset, predicate);
  return std::ranges::any_of(type.fields, [&](const Field& field) {
    return offset - field.offset < field.type->size &&
           test_enclosing_types(*field.type, offset - field.offset, predicate);
  });
}

bool is_cuda_barrier(const Type& type) { return type.name.starts_with("cuda::barrier<"); }

bool has_synchronizer_part(const Type& type) {
  if (type.kind == Type::Kind::array) return has_synchronizer_part(*type.element);
  return is_cuda_barrier(type) || type.name.starts_with("cuda::latch<") ||
         type.name.starts_with("cuda::counting_semaphore<") ||
         std::ranges::any_of(type.fields,
                             [](const Field& field) { return has_synchronizer_part(*field.type); });
}

}  // namespace

std::string format_element(const Region& region, std::ptrdiff_t offset) {
  const RegionLabel label = resolve_label(*region.label);
  const auto size = static_cast<std::ptrdiff_t>(label.element ? label.element->size : 0);
  if (size == 0 || (!label.is_array && (offset < 0 || offset >= size)))
    return offset == 0 && region.bytes <= sizeof(Word)
               ? label.name
               : std::format("byte {} of {}", offset, label.name);
  const std::ptrdiff_t element_offset = (offset % size + size) % size;
  const std::string index =
      label.is_array ? std::format("[{}]", (offset - element_offset) / size) : "";
  std::string path = get_path_at(*label.element, element_offset);
  // The private members of cuda::barrier and cuda::atomic are not the user's names.
  test_enclosing_types(*label.element, element_offset, [&](const Type& type, std::size_t within) {
    if (!type.name.starts_with("cuda::") || type.kind != Type::Kind::structure) return false;
    path.resize(path.size() - std::min(path.size(), get_path_at(type, within).size()));
    return true;
  });
  return label.name + index + path;
}

Site::Memory describe_memory(const Region& region, std::size_t offset, std::size_t bytes) {
  std::string name = format_element(region, static_cast<std::ptrdiff_t>(offset));
  // An access to a whole struct or vector is not named after its first field.
  if (const TypeRef element = resolve_label(*region.label).element)
    test_enclosing_types(*element, offset, [&](const Type& type, std::size_t within) {
      if (within != 0 || type.size != bytes) return false;
      if (const std::string suffix = get_path_at(type, 0); name.ends_with(suffix))
        name.resize(name.size() - suffix.size());
      return true;
    });
  return {std::move(name), reinterpret_cast<std::uintptr_t>(region.begin + offset), bytes};
}

std::string format_extent(const Region& region) {
  const RegionLabel label = resolve_label(*region.label);
  const bool has_elements = label.is_array && label.element && label.element->size != 0;
  const std::size_t count = has_elements ? region.bytes / label.element->size : region.bytes;
  return std::format("{} has {} {}{}", label.name, count, has_elements ? "element" : "byte",
                     count == 1 ? "" : "s");
}

std::string format_word(const Region& region, std::size_t offset, unsigned bytes, Word value) {
  std::string text = std::to_string(value);
  const TypeRef element = resolve_label(*region.label).element;
  if (!element) return text;
  test_enclosing_types(*element, offset, [&](const Type& type, std::size_t within) {
    if (within != 0 || type.size != bytes) return false;
    if (is_cuda_barrier(type)) {
      // The layout of the state in dialect/synchronizers.hpp.
      text = std::format("phase {} with pending count {}", value >> 48, value & 0xffffff);
      return true;
    }
    if (type.kind == Type::Kind::array || type.kind == Type::Kind::structure || type.bits != 0)
      return false;
    text = format_value(type, reinterpret_cast<const std::byte*>(&value));
    return true;
  });
  return text;
}

bool is_bit_field(const Region& region, std::size_t offset) {
  const TypeRef element = resolve_label(*region.label).element;
  return element && test_enclosing_types(*element, offset, [](const Type& type, std::size_t) {
           return type.bits != 0;
         });
}

bool contains_synchronizer(const Region& region) {
  const TypeRef element = resolve_label(*region.label).element;
  return element && has_synchronizer_part(*element);
}

}  // namespace ring::sim
