#include "host/reflection/local_variables.hpp"

#include <dwarf.h>

namespace ring {
namespace {

/// Null unless the attribute is an expression of one operation.
const Dwarf_Op* find_single_operation(const Die& die, unsigned attribute) {
  Dwarf_Attribute storage;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const int status =
      dwarf_getlocation(dwarf_attr(die.get(), attribute, &storage), &operations, &count);
  return status == 0 && count == 1 ? operations : nullptr;
}

/// On x86-64, register 6 is the frame pointer, and the canonical frame address is 16 bytes above
/// it.
std::optional<std::ptrdiff_t> get_frame_offset(const Die& function, const Die& variable) {
#ifdef __x86_64__
  const Dwarf_Op* location = find_single_operation(variable, DW_AT_location);
  const Dwarf_Op* base = find_single_operation(function, DW_AT_frame_base);
  if (!location || !base) return std::nullopt;
  const auto offset = static_cast<std::ptrdiff_t>(location->number);
  if (location->atom == DW_OP_breg6 || (location->atom == DW_OP_fbreg && base->atom == DW_OP_reg6))
    return offset;
  if (location->atom == DW_OP_fbreg && base->atom == DW_OP_call_frame_cfa) return offset + 16;
#endif
  return std::nullopt;
}

void append_locals(const Die& function, const Die& scope, std::uint64_t address,
                   std::vector<LocalDie>& locals) {
  for (const Die& child : scope.children()) {
    const int tag = child.tag();
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
      if (child.covers(address)) append_locals(function, child, address, locals);
    } else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      const Die declaration = child.get_referenced(DW_AT_abstract_origin).value_or(child);
      if (child.has(DW_AT_declaration) || child.static_offset() || declaration.static_offset())
        continue;
      LocalDie& local = locals.emplace_back(child, get_frame_offset(function, child));
      Dwarf_Word bytes = 0;
      if (const auto type = child.get_referenced(DW_AT_type); type && local.frame_offset)
        dwarf_aggregate_size(type->get(), &bytes);
      local.bytes = bytes;
    }
  }
}

}  // namespace

std::vector<LocalDie> find_locals(const DebugInfo& debug_info, std::uint64_t address) {
  std::vector<LocalDie> locals;
  if (const auto function = debug_info.find_function_at(address))
    append_locals(*function, *function, address, locals);
  return locals;
}

}  // namespace ring
