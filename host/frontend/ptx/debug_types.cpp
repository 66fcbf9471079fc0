#include "host/frontend/ptx/debug_types.hpp"

#include <dwarf.h>

#include <array>
#include <format>
#include <ranges>
#include <set>

#include "host/frontend/ptx/source_map.hpp"

namespace ring::ptx {
namespace {

TypeRef find_named_type(const TypeRef& type, std::string_view name, int depth = 0) {
  constexpr int kMaxDepth = 6;
  if (!type || depth > kMaxDepth) return nullptr;
  if (type->name == name) return type;
  for (const Field& field : type->fields)
    if (TypeRef found = find_named_type(field.type, name, depth + 1)) return found;
  return find_named_type(type->element, name, depth + 1);
}

/// The parameter types in a demangled signature.
std::vector<std::string> split_signature(std::string_view signature) {
  std::vector<std::string> types;
  if (!signature.ends_with(')')) return types;
  int depth = 0;
  for (std::size_t end = signature.size() - 1, i = end; i-- > 0 && depth >= 0;) {
    const char c = signature[i];
    depth += (c == ')' || c == '>') - (c == '(' || c == '<');
    if (depth < 0 || (depth == 0 && c == ',')) {
      types.insert(types.begin(),
                   std::string(signature.substr(i + 1 + (c == ','), end - i - 1 - (c == ','))));
      end = i;
    }
  }
  return types;
}

/// Whether the kernel uses a parameter's value as the base of an address.
bool is_used_as_address(const Function& kernel, std::uint32_t parameter) {
  std::set<std::uint32_t> registers;
  const auto is_derived = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::register_name && registers.contains(operand.index);
  };
  for (const Instruction& instruction : kernel.body) {
    const std::vector<Operand>& operands = instruction.operands;
    for (const Operand& operand : operands)
      if (operand.kind == Operand::Kind::address && is_derived(operand.elements[0])) return true;
    if (operands.size() < 2 || operands[0].kind != Operand::Kind::register_name) continue;
    if (instruction.opcode == "cvta" && is_derived(operands[1])) return true;
    const bool loads_parameter = operands[1].kind == Operand::Kind::address &&
                                 operands[1].elements[0].kind == Operand::Kind::variable &&
                                 operands[1].elements[0].index == parameter;
    const bool is_base =
        ((instruction.opcode == "mov" || instruction.opcode == "add") && is_derived(operands[1])) ||
        (instruction.opcode == "mad" && is_derived(operands.back()));
    if (loads_parameter || is_base) registers.insert(operands[0].index);
  }
  return false;
}

}  // namespace

DebugTypes::DebugTypes(const std::filesystem::path& debug_object)
    : elf_(debug_object), debug_info_(elf_.get_handle()), type_reader_(debug_info_) {
  for (const Die& unit : debug_info_.get_units()) index_symbols(unit);
}

void DebugTypes::index_symbols(const Die& scope) {
  for (const Die& child : scope.children()) {
    Dwarf_Attribute attribute;
    if (const char* symbol =
            dwarf_formstring(dwarf_attr(child.get(), DW_AT_MIPS_linkage_name, &attribute)))
      symbols_.emplace(symbol, child);
    if (child.tag() == DW_TAG_subprogram || child.tag() == DW_TAG_lexical_block)
      index_symbols(child);
  }
}

std::string_view DebugTypes::get_function_name(const std::string& symbol) const {
  const auto found = symbols_.find(symbol);
  return found == symbols_.end() ? "" : found->second.name();
}

std::optional<ring::Function> DebugTypes::find_function(const std::string& symbol) {
  const auto found = symbols_.find(symbol);
  if (found == symbols_.end()) return std::nullopt;
  const Die& die = found->second;
  return ring::Function{get_qualified_name(symbol), die.get_declaration_line(),
                        type_reader_.type_of(die), read_parameters(die, type_reader_)};
}

std::optional<Declaration> DebugTypes::find_variable(const std::string& symbol) {
  const auto found = symbols_.find(symbol);
  if (found == symbols_.end()) return std::nullopt;
  const Die& die = found->second;
  return Declaration{get_qualified_name(die.name()), type_reader_.type_of(die),
                     die.get_declaration_line()};
}

TypeRef DebugTypes::find_template_argument(const std::string& symbol) {
  const std::optional<ring::Function> function = find_function(symbol);
  if (!function) return nullptr;
  std::string_view name = get_function_name(symbol);
  name.remove_prefix(name.find('<') + 1);
  name = name.substr(0, name.find_last_not_of(' ', name.size() - 2) + 1);
  if (TypeRef type = find_named_type(function->result, name)) return type;
  // Otherwise it is deduced from the last parameter that is not the caller's location.
  for (const Parameter& parameter : function->parameters | std::views::reverse)
    if (parameter.name != "caller") return parameter.type;
  return nullptr;
}

std::vector<Parameter> infer_parameters(const Module& module, const Function& kernel) {
  const std::vector<std::string> spellings = split_signature(demangle_symbol(kernel.name));
  std::vector<Parameter> parameters;
  for (const std::uint32_t index : kernel.parameters) {
    const Variable& variable = module.variables[index];
    const std::string spelling =
        spellings.size() == kernel.parameters.size() ? spellings[parameters.size()] : "";
    const bool is_signed =
        spelling.empty()
            ? variable.type->kind == ScalarType::Kind::signed_integer
            : std::ranges::contains(
                  std::array{"int", "long", "long long", "short", "char", "signed char"}, spelling);
    const bool is_float = variable.type->name == "f32" || variable.type->name == "f64" ||
                          spelling == "float" || spelling == "double";
    TypeRef type = get_builtin_type(std::format("{}{}",
                                                is_float    ? 'f'
                                                : is_signed ? 'i'
                                                            : 'u',
                                                8 * variable.byte_count));
    if (variable.is_array || !type) {
      type = make_array_type(get_builtin_type("u8"), variable.byte_count);
    } else if (variable.byte_count == 8 &&
               (variable.is_pointer || spelling.contains('*') ||
                (spelling.empty() && is_used_as_address(kernel, index)))) {
      type = std::make_shared<const Type>(
          Type{.kind = Type::Kind::pointer, .name = "void*", .size = 8});
    }
    parameters.push_back({variable.name, type});
  }
  return parameters;
}

}  // namespace ring::ptx
