// What the translator needs to know beyond one instruction.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

struct Reachable {
  std::set<std::uint32_t> functions, variables;
};

/// The functions `roots`, and all that their code and their variables' initializers refer to.
Reachable find_reachable(const Module& module, std::span<const std::uint32_t> roots);

/// The data flow of one function's registers, regardless of control flow.
class RegisterAnalysis {
 public:
  explicit RegisterAnalysis(const Function& function);

  bool is_read(std::uint32_t index) const { return registers_[index].is_read; }
  /// Whether its value may depend on a load, and so have an abi::Origin.
  bool depends_on_load(std::uint32_t index) const { return registers_[index].depends_on_load; }
  /// Whether it may hold loaded bits that no arithmetic has changed.
  bool holds_loaded_bits(std::uint32_t index) const { return registers_[index].holds_loaded_bits; }

  /// Whether the optimizer may have added the load at `instruction_index`. It adds only loads that
  /// cannot fault, from a constant offset in a variable, and then selects or discards their values.
  bool may_be_speculative(std::size_t instruction_index) const;
  /// Whether the store at `instruction_index` is one of several that the same expression makes.
  bool is_part_of_aggregate(std::size_t instruction_index) const;

 private:
  struct Register {
    bool is_read = false;
    bool depends_on_load = false;
    bool holds_loaded_bits = false;
    unsigned definition_count = 0;
    const Instruction* definition = nullptr;
    std::vector<const Instruction*> readers;
  };

  void propagate(bool Register::* property, bool (*passes)(const Instruction&));
  bool is_constant_address(const Operand& operand) const;
  bool is_certainly_used(std::size_t instruction_index) const;

  const Function& function_;
  std::vector<Register> registers_;
};

}  // namespace ring::ptx
