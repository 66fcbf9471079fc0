#include "host/reflection/type_reader.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <algorithm>
#include <format>
#include <map>

namespace ring {
namespace {

using Kind = Type::Kind;

TypeRef share_type(Type type) { return std::make_shared<const Type>(std::move(type)); }

bool is_alias_tag(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/// For types that have no Kind, such as long double.
TypeRef make_byte_array(const Type& type) {
  Type bytes = *make_array_type(get_builtin_type("u8"), type.size);
  bytes.name = type.name;
  return share_type(std::move(bytes));
}

TypeRef read_scalar(const Die& die, Type type) {
  // A type's name must not depend on the compiler.
  static const std::map<std::string, std::string> kCanonicalNames = {
      {"short int", "short"},         {"short unsigned int", "unsigned short"},
      {"long int", "long"},           {"long unsigned int", "unsigned long"},
      {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"}};
  if (kCanonicalNames.contains(type.name)) type.name = kCanonicalNames.at(type.name);
  switch (die.number(DW_AT_encoding).value_or(0)) {
    case DW_ATE_boolean: type.kind = Kind::boolean; break;
    case DW_ATE_signed:
    case DW_ATE_signed_char: type.kind = Kind::signed_integer; break;
    case DW_ATE_float: type.kind = Kind::floating; break;
    default: type.kind = Kind::unsigned_integer;
  }
  if (type.name == "char") type.kind = Kind::character;
  type.is_bfloat16 = type.name == "__bf16";
  if (type.size > 8) return make_byte_array(type);
  return share_type(std::move(type));
}

/// std::array and the atomics, whose single member is an implementation detail.
bool is_library_wrapper(const Die& die, const Type& type) {
  if (type.fields.size() != 1) return false;
  const std::string_view name = die.name();
  const bool named = name.starts_with("array<") || name.starts_with("atomic<") ||
                     name.starts_with("__atomic_storage<");
  // nvcc's DWARF has no namespaces, but only the library's members have reserved names.
  const std::string& member = type.fields[0].name;
  return named && (type.name.starts_with("std::") || type.name.starts_with("cuda::") ||
                   member.starts_with("__") || member.starts_with("_M_"));
}

/// nvcc gives the offset as an expression.
std::size_t get_member_offset(const Die& member) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const int status = dwarf_getlocation(
      dwarf_attr(member.get(), DW_AT_data_member_location, &attribute), &operations, &count);
  return status == 0 && count == 1 ? operations[0].number : 0;
}

/// nvcc mangles the names of scoped enumerators and nested enumerations, as in _ZN4Side3BuyE.
std::string remove_mangled_scope(std::string_view name) {
  if (!name.starts_with("_ZN")) return std::string(name);
  const std::unique_ptr<char, void (*)(void*)> demangled(
      __cxxabiv1::__cxa_demangle(std::string(name).c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string_view text = demangled ? demangled.get() : name;
  return std::string(text.substr(text.rfind(':') + 1));
}

/// The type of the only member of `wrapper`. A cuda::atomic pads a small value to 4 bytes, which
/// makes an integer a bit-field, and leaves any other type a member.
TypeRef unwrap_member(Type wrapper) {
  TypeRef member = wrapper.fields[0].type;
  if (member->size == wrapper.size) return member;
  if (member->kind == Kind::floating || member->kind == Kind::array ||
      member->kind == Kind::structure) {
    return share_type(std::move(wrapper));
  }
  Type padded = *member;
  padded.bits = 8 * member->size;
  padded.size = wrapper.size;
  return share_type(std::move(padded));
}

/// The offset of a bit-field in its structure, in bits.
std::size_t get_bit_offset(const Die& member, std::size_t bits) {
  if (const auto offset = member.number(DW_AT_data_bit_offset)) return *offset;
  // DWARF 2 counts from the most significant bit of a storage unit.
  const std::size_t unit_end =
      get_member_offset(member) + member.number(DW_AT_byte_size).value_or(0);
  return 8 * unit_end - member.number(DW_AT_bit_offset).value_or(0) - bits;
}

std::size_t get_used_bytes(const std::vector<Field>& fields) {
  std::size_t bytes = 0;
  for (const Field& field : fields) bytes = std::max(bytes, field.offset + field.type->size);
  return bytes;
}

}  // namespace

TypeRef TypeReader::type_of(const Die& holder) {
  std::optional<Die> die = holder.get_referenced(DW_AT_type);
  std::optional<Die> alias;
  for (; die && is_alias_tag(die->tag()); die = die->get_referenced(DW_AT_type)) {
    if (die->tag() == DW_TAG_typedef) alias = die;
  }
  if (!die || (die->tag() == DW_TAG_unspecified_type && die->name() == "void")) return nullptr;
  if (const auto found = cache_.find(die->offset()); found != cache_.end()) return found->second;
  TypeRef type = read(*die, info_.qualified_name(die->name().empty() && alias ? *alias : *die));
  return cache_[die->offset()] = type;
}

TypeRef TypeReader::read(const Die& die, const std::string& name) {
  Type type{.name = name, .size = die.number(DW_AT_byte_size).value_or(0)};
  switch (die.tag()) {
    case DW_TAG_base_type: return read_scalar(die, std::move(type));
    case DW_TAG_array_type: return read_array(die);
    case DW_TAG_enumeration_type: return read_enumeration(die, std::move(type));
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return read_structure(die, std::move(type));
    case DW_TAG_subroutine_type: return nullptr;
    default:  // pointers and references
      type.kind = Kind::pointer;
      type.size = sizeof(void*);
      type.element = type_of(die);
      type.name = (type.element ? type.element->name : "void") +
                  (die.tag() == DW_TAG_reference_type ? '&' : '*');
      return share_type(std::move(type));
  }
}

TypeRef TypeReader::read_array(const Die& die) {
  TypeRef type = type_of(die);
  const std::vector<Die> dimensions = die.children();
  for (auto dimension = dimensions.rbegin(); dimension != dimensions.rend(); ++dimension) {
    const auto last = dimension->number(DW_AT_upper_bound);
    type = make_array_type(type, last ? *last + 1 : dimension->number(DW_AT_count).value_or(0));
  }
  return type;
}

TypeRef TypeReader::read_enumeration(const Die& die, Type type) {
  type.kind = Kind::enumeration;
  type.element = type_of(die);
  for (const Die& child : die.children()) {
    if (const auto value = child.number(DW_AT_const_value)) {
      type.enumerators.push_back(
          {remove_mangled_scope(child.name()), static_cast<std::int64_t>(*value)});
    }
  }
  if (!type.element) {  // nvcc omits the underlying type
    const bool is_signed = std::ranges::any_of(
        type.enumerators, [](const Enumerator& enumerator) { return enumerator.value < 0; });
    type.element = get_builtin_type(std::format("{}{}", is_signed ? 'i' : 'u', 8 * type.size));
    type.name = remove_mangled_scope(type.name);
  }
  return share_type(std::move(type));
}

TypeRef TypeReader::read_structure(const Die& die, Type type) {
  if (type.name == "__half" || type.name == "__nv_bfloat16") {
    type.kind = Kind::floating;
    type.is_bfloat16 = type.name != "__half";
    return share_type(std::move(type));
  }
  type.kind = Kind::structure;
  // A recursive pointer refers to this copy without fields, which avoids an ownership cycle.
  cache_[die.offset()] = share_type(type);

  std::vector<std::vector<Field>> members;
  for (const Die& child : die.children()) members.push_back(read_member_fields(child));
  const auto widest = std::ranges::max_element(members, {}, get_used_bytes);
  std::map<std::string, std::size_t> indices;
  for (auto member = members.begin(); member != members.end(); ++member) {
    for (Field& field : *member) {
      field.is_union_alternative |= die.tag() == DW_TAG_union_type && member != widest;
      // A base class member that a later member hides gets a unique name.
      if (indices.contains(field.name)) {
        Field& hidden = type.fields[indices[field.name]];
        hidden.name += std::format("@{}", hidden.offset);
      }
      indices[field.name] = type.fields.size();
      type.fields.push_back(std::move(field));
    }
  }
  return is_library_wrapper(die, type) ? unwrap_member(std::move(type))
                                       : share_type(std::move(type));
}

std::vector<Field> TypeReader::read_member_fields(const Die& member) {
  const bool is_data = member.tag() == DW_TAG_member && !member.has(DW_AT_declaration);
  if (!is_data && member.tag() != DW_TAG_inheritance) return {};
  // nvcc describes a base class as a member.
  const std::string name(member.name().starts_with("__b_") ? "" : member.name());
  const std::size_t offset = get_member_offset(member);
  const TypeRef type = type_of(member);

  if (const auto bits = member.number(DW_AT_bit_size)) {
    if (name.empty()) return {};
    const std::size_t first = get_bit_offset(member, *bits);
    Type bit_field = *type;
    bit_field.name += std::format(" : {}", *bits);
    bit_field.bits = std::min(*bits, 8 * type->size);
    bit_field.first_bit = first % 8;
    bit_field.size = (bit_field.first_bit + bit_field.bits + 7) / 8;
    return {{name, first / 8, share_type(std::move(bit_field))}};
  }
  if (!name.empty()) return {{name, offset, type}};
  if (type->kind != Kind::structure) return {{"base", offset, type}};  // derived from a wrapper
  std::vector<Field> fields = type->fields;
  for (Field& field : fields) field.offset += offset;
  return fields;
}

}  // namespace ring
