#include "host/frontend/ptx/analysis.hpp"

#include <array>
#include <ranges>

namespace ring::ptx {
namespace {

using Indices = std::vector<std::uint32_t>;

/// How far a search for related instructions goes.
constexpr std::size_t kSearchDistance = 200;

void collect(const Operand& operand, Operand::Kind kind, Indices& indices) {
  if (operand.kind == kind) indices.push_back(operand.index);
  for (const Operand& element : operand.elements) collect(element, kind, indices);
}

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::contains(opcodes, instruction.opcode);
}

bool has_result(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].kind == Operand::Kind::address)
    return false;
  if (is_one_of(instruction, {"bar", "barrier"})) return instruction.has_modifier("red");
  return !is_one_of(instruction, {"nanosleep", "brx", "call"});
}

Indices get_results(const Instruction& instruction) {
  Indices indices;
  if (has_result(instruction))
    collect(instruction.operands[0], Operand::Kind::register_name, indices);
  return indices;
}

Indices get_sources(const Instruction& instruction) {
  Indices indices;
  for (const Operand& operand : instruction.operands | std::views::drop(has_result(instruction)))
    collect(operand, Operand::Kind::register_name, indices);
  return indices;
}

bool is_register_operation(const Instruction& instruction) {
  return !is_one_of(instruction, {"ld", "ldu", "atom", "mbarrier", "bar", "barrier"});
}

bool moves_bits(const Instruction& instruction) {
  if (instruction.opcode == "cvt")
    return std::ranges::none_of(instruction.modifiers, [](auto& m) { return m.contains('f'); });
  return is_one_of(instruction,
                   {"mov", "selp", "prmt", "and", "or", "shl", "shr", "shf", "bfe", "bfi", "shfl"});
}

}  // namespace

Reachable find_reachable(const Module& module, std::span<const std::uint32_t> roots) {
  Reachable reachable;
  Indices functions(roots.begin(), roots.end()), variables;
  const auto visit = [&](const Operand& operand) {
    collect(operand, Operand::Kind::function, functions);
    collect(operand, Operand::Kind::variable, variables);
  };
  while (!functions.empty() || !variables.empty()) {
    const bool is_function = !functions.empty();
    Indices& pending = is_function ? functions : variables;
    const std::uint32_t index = pending.back();
    pending.pop_back();
    if (!(is_function ? reachable.functions : reachable.variables).insert(index).second) continue;
    if (is_function) {
      for (const Instruction& instruction : module.functions[index].body)
        std::ranges::for_each(instruction.operands, visit);
    } else {
      for (const auto& relocation : module.variables[index].relocations) visit(relocation.target);
    }
  }
  return reachable;
}

RegisterAnalysis::RegisterAnalysis(const Function& function)
    : function_(function), registers_(function.registers.size()) {
  for (const Instruction& instruction : function.body) {
    if (instruction.guard) registers_[instruction.guard->index].is_read = true;
    for (const std::uint32_t index : get_sources(instruction)) {
      registers_[index].is_read = true;
      registers_[index].readers.push_back(&instruction);
    }
    const bool loads_argument =
        function.is_kernel && instruction.operands.size() > 1 &&
        !instruction.operands[1].elements.empty() &&
        instruction.operands[1].elements[0].kind == Operand::Kind::variable &&
        std::ranges::contains(function.parameters, instruction.operands[1].elements[0].index);
    for (const std::uint32_t index : get_results(instruction)) {
      Register& result = registers_[index];
      result.definition = &instruction;
      ++result.definition_count;
      if (is_one_of(instruction, {"ld", "ldu"}) && !loads_argument)
        result.depends_on_load = result.holds_loaded_bits = true;
      // A shuffle receives the origin of another lane's value, which may be another register's.
      if (instruction.opcode == "shfl") result.depends_on_load = true;
    }
  }
  propagate(&Register::depends_on_load, is_register_operation);
  propagate(&Register::holds_loaded_bits, moves_bits);
}

void RegisterAnalysis::propagate(bool Register::* property, bool (*passes)(const Instruction&)) {
  std::vector<const Register*> pending;
  for (const Register& entry : registers_)
    if (entry.*property) pending.push_back(&entry);
  while (!pending.empty()) {
    const Register& source = *pending.back();
    pending.pop_back();
    for (const Instruction* reader : source.readers) {
      if (!passes(*reader)) continue;
      for (const std::uint32_t index : get_results(*reader))
        if (!std::exchange(registers_[index].*property, true))
          pending.push_back(&registers_[index]);
    }
  }
}

bool RegisterAnalysis::is_constant_address(const Operand& operand) const {
  const Operand* base = &operand;
  for (std::size_t i = 0; i < kSearchDistance && base->kind == Operand::Kind::register_name; ++i) {
    const Register& entry = registers_[base->index];
    if (entry.definition_count != 1) return false;
    const std::vector<Operand>& operands = entry.definition->operands;
    const bool adds_constant = entry.definition->opcode == "add" && operands.size() == 3 &&
                               operands[2].kind == Operand::Kind::integer;
    if (!adds_constant &&
        !(is_one_of(*entry.definition, {"mov", "cvta", "cvt"}) && operands.size() == 2))
      return false;
    base = &operands[1];
  }
  return base->kind == Operand::Kind::variable;
}

/// Follows the loaded value up to the next branch.
bool RegisterAnalysis::is_certainly_used(std::size_t instruction_index) const {
  const std::span<const Instruction> body = function_.body;
  std::set<std::uint32_t> derived(std::from_range, get_results(body[instruction_index]));
  if (derived.size() != 1) return false;
  for (const Instruction& instruction :
       body.subspan(instruction_index + 1) | std::views::take(kSearchDistance)) {
    if (instruction.guard) return derived.contains(instruction.guard->index);
    if (is_one_of(instruction, {"bra", "brx", "ret", "exit", "call"})) return false;
    const bool reads_value = std::ranges::any_of(
        get_sources(instruction), [&](std::uint32_t index) { return derived.contains(index); });
    if (reads_value && is_one_of(instruction, {"st", "atom", "red"})) return true;
    // A load at a derived address may be speculative too, and these may discard an operand.
    const bool passes_value = !is_one_of(instruction, {"ld", "selp", "slct", "and", "or"});
    for (const std::uint32_t index : get_results(instruction)) {
      if (reads_value && passes_value) {
        derived.insert(index);
      } else {
        derived.erase(index);
      }
    }
  }
  return false;
}

bool RegisterAnalysis::may_be_speculative(std::size_t instruction_index) const {
  const Operand& address = function_.body[instruction_index].operands[1];
  return is_constant_address(address.elements[0]) && !is_certainly_used(instruction_index);
}

bool RegisterAnalysis::is_part_of_aggregate(std::size_t instruction_index) const {
  const Instruction& store = function_.body[instruction_index];
  if (store.operands[1].kind == Operand::Kind::vector) return true;
  const std::size_t first = instruction_index - std::min(instruction_index, kSearchDistance);
  return std::ranges::any_of(
      function_.body | std::views::drop(first) | std::views::take(2 * kSearchDistance),
      [&](const Instruction& other) {
        return &other != &store && other.opcode == "st" && other.location == store.location &&
               store.location != kNoIndex;
      });
}

}  // namespace ring::ptx
