// The parser's state. parser.cpp has the module's directives, declarations.cpp the variables and
// registers, and statements.cpp the bodies of functions.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "host/frontend/ptx/lexer.hpp"

namespace ring::ptx {

class ModuleParser {
 public:
  ModuleParser(std::string_view text, const std::string& path) : lexer_(text, path) {
    module_.path = path;
  }

  Module parse();

 private:
  /// `.reg .b32 %r<100>`. A register gets its index at its first use.
  struct RegisterRange {
    const ScalarType* type = nullptr;
    std::uint64_t count = 0;
  };

  struct Scope {
    std::uint32_t parent = kNoIndex;
    std::unordered_map<std::string_view, Operand> names;
    std::unordered_map<std::string_view, RegisterRange> ranges;
  };

  void parse_top_level();
  void parse_function(bool is_kernel);
  std::vector<std::uint32_t> parse_parameters();
  void parse_section();
  void parse_location();
  void parse_file();
  void skip_to(std::string_view terminator);

  bool is_at_state_space() const;
  Variable parse_variable_type();
  std::uint32_t parse_declarator(Variable variable);
  void parse_variables(bool is_extern);
  void parse_initializer(Variable& variable, unsigned depth);
  void parse_initial_value(Variable& variable);
  void parse_registers();
  Operand add_register(const ScalarType* type);
  void declare(std::string_view name, Operand entity);
  const Operand* find_name(std::string_view name, std::uint32_t scope);

  void parse_body();
  void parse_statement();
  void parse_pragma();
  void parse_label(std::string_view name);
  Operand parse_operand(unsigned depth);
  Operand parse_name();
  void resolve_name(Operand& operand, std::uint32_t line);

  Lexer lexer_;
  Module module_;
  std::vector<Scope> scopes_{1};  // the module's, then all of the current function's
  std::uint32_t scope_ = 0;
  Function function_;
  std::uint32_t label_count_ = 0;
  std::uint32_t location_ = kNoIndex;
  std::uint32_t used_byte_mask_ = ~0U;
  /// The latest location with each file, line and column, which is the one that inlined_at names.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t>
      latest_locations_;
  std::unordered_map<std::string_view, std::size_t> string_offsets_;  // in .debug_str
};

}  // namespace ring::ptx
