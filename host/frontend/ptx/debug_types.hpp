// The C++ declarations behind PTX symbols, from nvcc's DWARF or else from the PTX itself.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "host/frontend/elf.hpp"
#include "host/frontend/ptx/syntax.hpp"
#include "host/frontend/reflection.hpp"
#include "host/reflection/type_reader.hpp"

namespace ring::ptx {

/// Not thread-safe.
class DebugTypes {
 public:
  explicit DebugTypes(const std::filesystem::path& debug_object);

  std::optional<ring::Function> find_function(const std::string& symbol);
  std::optional<Declaration> find_variable(const std::string& symbol);
  /// The unqualified name of a function, with its template arguments. Empty if it is unknown.
  std::string_view get_function_name(const std::string& symbol) const;
  /// The first template argument of a function. nvcc's DWARF does not list those, so this looks for
  /// it in the function's parameters and result.
  TypeRef find_template_argument(const std::string& symbol);

 private:
  void index_symbols(const Die& scope);

  ElfFile elf_;
  DebugInfo debug_info_;
  TypeReader type_reader_;
  std::unordered_map<std::string_view, Die> symbols_;
};

/// The parameters of a kernel without debug information, from its mangled name and its PTX.
std::vector<Parameter> infer_parameters(const Module& module, const Function& kernel);

}  // namespace ring::ptx
