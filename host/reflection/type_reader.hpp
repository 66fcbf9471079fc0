// Converts DWARF type entries to Type.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include <ringsim/host/type.hpp>

#include "host/reflection/debug_info.hpp"

namespace ring {

class TypeReader {
 public:
  explicit TypeReader(const DebugInfo& info) : info_(info) {}

  /// The DW_AT_type of `holder`, without aliases and qualifiers. Null for void.
  TypeRef type_of(const Die& holder);

 private:
  TypeRef read(const Die& die, const std::string& name);
  TypeRef read_array(const Die& die);
  TypeRef read_enumeration(const Die& die, Type type);
  TypeRef read_structure(const Die& die, Type type);
  /// The fields that one member or base class contributes to a structure.
  std::vector<Field> read_member_fields(const Die& member);

  const DebugInfo& info_;
  std::unordered_map<Dwarf_Off, TypeRef> cache_;
};

}  // namespace ring
