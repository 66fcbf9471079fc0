#include "host/frontend/ptx/translator.hpp"

#include <cctype>
#include <format>

#include "host/frontend/ptx/function_translator.hpp"

namespace ring::ptx {
namespace {

bool is_module_storage(const Variable& variable) {
  using enum StateSpace;
  return !variable.is_extern &&
         (variable.space == global || variable.space == constant || variable.space == shared);
}

std::string format_relocation(const Module& module, const Operand& target) {
  if (target.kind == Operand::Kind::function) {
    const bool is_defined = module.functions[target.index].is_defined;
    return is_defined ? "(u64)&" + format_function_name(target.index) : "0";
  }
  const Variable& variable = module.variables[target.index];
  if (!is_module_storage(variable) || variable.space == StateSpace::shared) {
    throw Error({module.path, variable.line},
                std::format("an initializer has the address of '{}', which is not a .global or "
                            ".const variable of this module",
                            variable.name));
  }
  return std::format("(u64)((u8*)&{}+{})", format_variable_name(target.index),
                     static_cast<std::int64_t>(target.value));
}

/// A variable is a packed struct of byte arrays and addresses.
void append_variable(const Module& module, std::uint32_t index, std::string& declarations,
                     std::string& definitions) {
  const Variable& variable = module.variables[index];
  const std::string name = format_variable_name(index);
  const std::size_t byte_count = std::max<std::size_t>(variable.byte_count, 1);
  if (variable.space == StateSpace::shared) {
    declarations +=
        std::format("alignas(abi::kSharedSpacing) __thread u8 {}[{}];\n", name, byte_count);
    return;
  }
  std::string members, values;
  std::size_t offset = 0;
  const auto append_bytes = [&](std::size_t end) {
    if (end <= offset) return;
    members += std::format("u8 m{}[{}];", offset, end - offset);
    values += '{';
    for (; offset < std::min(end, variable.initial_bytes.size()); ++offset)
      values += std::to_string(variable.initial_bytes[offset]) + ',';
    values += "},";
    offset = end;
  };
  for (const Variable::Relocation& relocation : variable.relocations) {
    if (relocation.byte_index > 0 && relocation.offset < offset) continue;
    if (relocation.byte_index > 0 || relocation.offset < offset ||
        relocation.offset + 8 > byte_count) {
      throw Error({module.path, variable.line},
                  std::format("the initializer of '{}' has part of an address", variable.name));
    }
    append_bytes(relocation.offset);
    members += std::format("u64 m{};", offset);
    values += format_relocation(module, relocation.target) + ',';
    offset += 8;
  }
  append_bytes(byte_count);
  const bool is_string =
      variable.name.starts_with("$str") || variable.name.starts_with("__unnamed");
  const std::string declaration =
      std::format("alignas({}) extern {}{}_t {}",
                  variable.space == StateSpace::constant ? "ring::dialect::kConstantAlignment"
                                                         : std::to_string(variable.alignment),
                  is_string ? "const " : "", name, name);
  declarations +=
      std::format("struct __attribute__((packed)) {}_t{{{}}};{};\n", name, members, declaration);
  definitions += std::format("{}={{{}}};\n", declaration, values);
}

/// Whether barrier 0 gets a thread count, so that it is not only __syncthreads().
bool counts_at_barrier_zero(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  return (instruction.opcode == "bar" || instruction.opcode == "barrier") && operands.size() == 2 &&
         operands[0].kind == Operand::Kind::integer && operands[0].value == 0;
}

}  // namespace

std::string format_function_name(std::uint32_t index) { return std::format("function_{}", index); }
std::string format_variable_name(std::uint32_t index) { return std::format("variable_{}", index); }

std::string format_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain =
        std::isalnum(c) != 0 || std::string_view("/._-<> ").contains(static_cast<char>(c));
    literal += is_plain ? std::string(1, static_cast<char>(c)) : std::format("\\{:03o}", c);
  }
  return literal + '"';
}

Translation translate(const Module& module, const SourceMap& source_map,
                      std::span<const std::uint32_t> kernels, TranslationOptions options) {
  const Reachable reachable = find_reachable(module, kernels);
  ModuleContext context{module, source_map, options};
  bool is_barrier_zero_named = false;
  std::string declarations, definitions;
  for (const std::uint32_t index : reachable.functions) {
    const Function& function = module.functions[index];
    if (function.is_defined) declarations += format_signature(module, index) + ";\n";
    context.has_clusters |= function.directives.contains("reqnctapercluster");
    is_barrier_zero_named |= std::ranges::any_of(function.body, counts_at_barrier_zero);
  }
  for (const std::uint32_t index : reachable.variables) {
    if (is_module_storage(module.variables[index]))
      append_variable(module, index, declarations, definitions);
  }
  for (const std::uint32_t index : reachable.functions) {
    if (module.functions[index].is_defined) FunctionTranslator(context, index).translate();
  }

  context.translation.text = std::format(
      "#include <ringsim/ptx/device.hpp>\n"
      "using namespace ring::ptx::device;\n"
      "namespace abi = ring::abi;\n"
      "constexpr bool kHasClusters = {}, kIsBarrierZeroNamed = {}, kIsStateful = {};\n"
      "{}{}#line 1 {}\n{}",
      context.has_clusters, is_barrier_zero_named,
      context.is_stateful || context.has_clusters || is_barrier_zero_named, declarations,
      definitions, format_string_literal(kGeneratedFile), context.translation.text);
  return std::move(context.translation);
}

}  // namespace ring::ptx
