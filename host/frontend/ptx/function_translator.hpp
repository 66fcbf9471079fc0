// Translates one function. operands.cpp formats operands, table_instructions.cpp applies the
// instruction tables, memory_instructions.cpp has loads and stores, and function_translator.cpp
// has declarations and control flow.
//
// Each register is a local variable rN, and its abi::Origin is oN.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/frontend/ptx/analysis.hpp"
#include "host/frontend/ptx/forms.hpp"
#include "host/frontend/ptx/translator.hpp"

namespace ring::ptx {

/// The properties of all reachable code that change how an instruction is translated.
struct ModuleContext {
  const Module& module;
  const SourceMap& source_map;
  TranslationOptions options;
  bool has_clusters = false;
  bool is_stateful = false;  // set by the translation of a Flow::stateful instruction
  Translation translation;
};

std::string format_signature(const Module& module, std::uint32_t function_index);

class FunctionTranslator {
 public:
  FunctionTranslator(ModuleContext& context, std::uint32_t function_index);

  /// Appends the function's definition to the translation.
  void translate();

 private:
  /// An operand with the type that a table row gives it.
  struct TypedOperand {
    const Operand* operand = nullptr;
    const ScalarType* type = nullptr;  // null for an address
    std::string_view space;
    bool is_result = false;
  };

  struct Access {
    Match match;
    const ScalarType* type = nullptr;
    std::string_view space;
    const Operand* address = nullptr;
    std::vector<const Operand*> values;
    bool is_store = false;
  };

  [[noreturn]] void refuse(const std::string& reason) const;
  void append_line(Position position, const std::string& code);
  std::string format_prologue() const;
  std::string translate_instruction(const Instruction& instruction);
  std::string translate_branch();
  std::string translate_call();

  std::string format_source(const Operand& operand, const ScalarType& type) const;
  std::string format_special_register(const Operand& operand) const;
  std::string format_symbol_address(const Operand& operand) const;
  std::string format_address(const Operand& address, std::string_view space) const;
  std::string format_assignment(const Operand& result, const ScalarType& type,
                                std::string_view value) const;
  /// The origin of a register, or of an address's register. Empty if it never has one.
  std::string format_origin(const Operand& operand) const;
  std::string format_origin_assignment(const Operand& result, const std::string& origin) const;
  std::string format_use(const Operand& operand) const;
  std::string format_scope(const Match& match) const;
  std::string format_mode(const Match& match, unsigned byte_count) const;

  std::string translate_from_table(Instruction instruction);
  std::string translate_vector_atomic(Instruction instruction);
  std::string translate_vector_move();
  std::optional<std::vector<TypedOperand>> bind_operands(const Form& form, const Match& match,
                                                         const Instruction& instruction) const;
  std::string format_origin_flow(const Form& form, std::span<const TypedOperand> operands) const;
  std::string format_row(const Form& form, const Match& match,
                         std::span<const TypedOperand> operands) const;
  std::string expand_code(std::string_view code, const Match& match,
                          std::span<const TypedOperand> operands, int element) const;

  std::string translate_access();
  std::string translate_parameter_access(const Access& access) const;
  std::string translate_plain_access(const Access& access) const;
  std::string translate_strong_access(const Access& access) const;
  std::string format_check(const Access& access, std::size_t element) const;
  bool is_library_code() const;

  ModuleContext& context_;
  const Module& module_;
  const Function& function_;
  const RegisterAnalysis analysis_;
  std::vector<std::uint32_t> locals_;  // the variables that the body declares and uses
  Position position_;
  const Instruction* instruction_ = nullptr;
};

/// The C++ type that holds a value of `type`. Floats are held as bits.
std::string format_type(const ScalarType& type);
std::string format_parameter_type(const Variable& parameter);
std::string_view format_order(const Match& match);

}  // namespace ring::ptx
