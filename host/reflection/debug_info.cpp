#include "host/reflection/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <format>

namespace ring {
namespace {

SourceLine make_source_line(const char* file, std::uint64_t line) {
  if (file == nullptr || line == 0) return {};
  return {std::filesystem::path(file).lexically_normal(), static_cast<unsigned>(line)};
}

/// The value of `file_attribute` is an index into the file table of the compilation unit.
SourceLine get_location(const Die& die, unsigned file_attribute, unsigned line_attribute) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  const auto file = die.number(file_attribute);
  if (!file ||
      dwarf_getsrcfiles(dwarf_diecu(die.get(), &unit, nullptr, nullptr), &files, nullptr) != 0) {
    return {};
  }
  return make_source_line(dwarf_filesrc(files, *file, nullptr, nullptr),
                          die.number(line_attribute).value_or(0));
}

/// Appends the call site of each inlined call within `scope` that covers `address`, innermost
/// first, and names the callee in the preceding frame.
bool append_inlined_frames(const DebugInfo& info, const Die& scope, std::uint64_t address,
                           std::vector<StackFrame>& stack) {
  for (const Die& child : scope.children()) {
    if (child.tag() == DW_TAG_lexical_block && append_inlined_frames(info, child, address, stack))
      return true;
    if (child.tag() == DW_TAG_inlined_subroutine && child.covers(address)) {
      append_inlined_frames(info, child, address, stack);
      stack.back().function = info.qualified_name(child);
      // An implicitly defined member, such as a copy constructor, has only its class's line.
      if (child.has(DW_AT_artificial) && !child.name().starts_with("operator()")) stack.back() = {};
      stack.push_back({.where = get_location(child, DW_AT_call_file, DW_AT_call_line)});
      return true;
    }
  }
  return false;
}

void collect_inlined_calls(const Die& scope, std::string_view prefix,
                           const std::vector<SourceLine>& outer_lines,
                           std::vector<InlinedCall>& calls) {
  for (const Die& child : scope.children()) {
    if (child.tag() == DW_TAG_lexical_block)
      collect_inlined_calls(child, prefix, outer_lines, calls);
    if (child.tag() != DW_TAG_inlined_subroutine) continue;
    std::vector<SourceLine> lines = {get_location(child, DW_AT_call_file, DW_AT_call_line)};
    lines.insert(lines.end(), outer_lines.begin(), outer_lines.end());
    if (child.name().starts_with(prefix)) {
      calls.push_back({child.get_referenced(DW_AT_abstract_origin).value_or(child), lines});
    } else {
      collect_inlined_calls(child, prefix, lines, calls);
    }
  }
}

}  // namespace

std::string_view Die::name() const {
  const char* const name = dwarf_diename(&die_);
  return name != nullptr ? name : "";
}

SourceLine Die::get_declaration_line() const {
  return get_location(*this, DW_AT_decl_file, DW_AT_decl_line);
}

std::optional<std::uint64_t> Die::number(unsigned attribute) const {
  Dwarf_Attribute storage;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die_, attribute, &storage), &value) != 0) {
    return std::nullopt;
  }
  return value;
}

std::optional<Die> Die::get_referenced(unsigned attribute) const {
  Dwarf_Attribute storage;
  Dwarf_Die other;
  if (dwarf_formref_die(dwarf_attr_integrate(&die_, attribute, &storage), &other) == nullptr) {
    return std::nullopt;
  }
  return Die(other);
}

std::vector<Die> Die::children() const {
  std::vector<Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&die_, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.emplace_back(child);
  }
  return children;
}

std::optional<std::uint64_t> Die::static_offset() const {
  Dwarf_Attribute location, indexed;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&die_, DW_AT_location, &location), &operations, &count) != 0) {
    return std::nullopt;
  }
  if (count == 1 && operations[0].atom == DW_OP_addr) return operations[0].number;
  if (Dwarf_Addr address = 0; count == 1 && operations[0].atom == DW_OP_addrx &&
                              dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
                              dwarf_formaddr(&indexed, &address) == 0) {
    return address;
  }
  if (count == 2 && (operations[1].atom == DW_OP_form_tls_address ||
                     operations[1].atom == DW_OP_GNU_push_tls_address)) {
    return operations[0].number;
  }
  return std::nullopt;
}

DebugInfo::DebugInfo(Elf* elf) : dwarf_(dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end) {
  if (!dwarf_) throw Error(std::format("cannot read debug information: {}", dwarf_errmsg(-1)));
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
    index(units_.emplace_back(root));
  }
}

void DebugInfo::index(const Die& scope) {
  const int tag = scope.tag();
  const bool qualifies = tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                         tag == DW_TAG_class_type || tag == DW_TAG_union_type;
  for (const Die& child : scope.children()) {
    if (qualifies) enclosing_.emplace(child.offset(), scope);
    switch (child.tag()) {
      case DW_TAG_variable:
        if (child.has(DW_AT_external) || child.static_offset()) variables_.push_back(child);
        break;
      case DW_TAG_subprogram:
        if (child.has(DW_AT_low_pc) || child.has(DW_AT_ranges)) functions_.push_back(child);
        [[fallthrough]];
      case DW_TAG_namespace:
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_lexical_block: index(child); break;
      default: break;
    }
  }
}

std::string DebugInfo::qualified_name(Die die) const {
  std::string name(die.name());
  if (name.empty()) return name;
  die = die.get_referenced(DW_AT_abstract_origin).value_or(die);
  die = die.get_referenced(DW_AT_specification).value_or(die);
  for (auto scope = enclosing_.find(die.offset()); scope != enclosing_.end();
       scope = enclosing_.find(scope->second.offset())) {
    if (!scope->second.name().empty()) name = std::format("{}::{}", scope->second.name(), name);
  }
  return name;
}

bool DebugInfo::is_class_member(const Die& die) const {
  const auto scope =
      enclosing_.find(die.get_referenced(DW_AT_specification).value_or(die).offset());
  return scope != enclosing_.end() && scope->second.tag() != DW_TAG_namespace;
}

std::optional<Die> DebugInfo::find_function_at(std::uint64_t address) const {
  const auto found = std::find_if(functions_.begin(), functions_.end(),
                                  [&](const Die& function) { return function.covers(address); });
  return found == functions_.end() ? std::nullopt : std::optional(*found);
}

std::vector<InlinedCall> DebugInfo::find_inlined_calls(std::uint64_t address,
                                                       std::string_view prefix) const {
  std::vector<InlinedCall> calls;
  if (const auto function = find_function_at(address))
    collect_inlined_calls(*function, prefix, {}, calls);
  return calls;
}

std::vector<StackFrame> DebugInfo::get_inline_stack(std::uint64_t address) const {
  const auto function = find_function_at(address);
  if (!function) return {};
  Dwarf_Die unit;
  Dwarf_Line* const row =
      dwarf_getsrc_die(dwarf_diecu(function->get(), &unit, nullptr, nullptr), address);
  int line = 0;
  dwarf_lineno(row, &line);
  std::vector<StackFrame> stack = {
      {.where = make_source_line(dwarf_linesrc(row, nullptr, nullptr), line)}};
  append_inlined_frames(*this, *function, address, stack);
  stack.back().function = qualified_name(*function);
  std::erase_if(stack, [](const StackFrame& frame) { return frame.where.file.empty(); });
  // Code that the optimizer merged from several lines has no line.
  if (stack.empty()) stack.push_back({qualified_name(*function), function->get_declaration_line()});
  return stack;
}

}  // namespace ring
