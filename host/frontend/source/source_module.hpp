// A shared library from the host compiler, described by its symbol table and its DWARF.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "host/device/kernel_module.hpp"
#include "host/frontend/elf.hpp"
#include "host/frontend/reflection.hpp"
#include "host/reflection/type_reader.hpp"

namespace ring {

class SourceModule final : public KernelModule, public Reflection {
 public:
  /// Files below `internal_directories` are not the user's.
  SourceModule(std::filesystem::path library,
               std::vector<std::filesystem::path> internal_directories);

  const std::filesystem::path& get_library_path() const override { return library_; }
  const KernelEntry& get_entry(std::size_t index) const override;
  std::span<const Variable> get_variables() const override { return variables_; }
  Declaration get_declaration(const Variable& variable) const override;
  std::span<const StackFrame> get_inline_stack(std::uint64_t code_offset) const override;
  std::span<const LocalVariable> get_locals(std::uint64_t code_offset) const override;
  std::span<const Declaration> get_filled_locals() const override { return filled_locals_; }

  const std::vector<SourcePath>* get_used_result_paths() const override {
    return used_result_paths_ ? &*used_result_paths_ : nullptr;
  }
  void set_used_result_paths(std::vector<SourcePath> paths) {
    used_result_paths_ = std::move(paths);
  }
  /// The inlined call path of each call of `symbol`.
  std::vector<SourcePath> find_calls(std::string_view symbol) const;

  Function get_function(std::size_t function_index) const override;
  TypeRef get_type(std::size_t type_index) const override;
  std::vector<TemplateUse> get_template_uses(std::size_t function_index,
                                             std::string_view prefix) const override;

  const ElfFile& get_elf_file() const { return elf_; }
  /// Not thread-safe.
  const DebugInfo& get_debug_info() const { return debug_info_; }
  /// The user's line of a reference to `symbol`, which may be made through library functions.
  SourceLine find_use(std::string_view symbol) const;

 private:
  void read_variables();
  /// The function that contains `code_offset`, or null.
  const Symbol* find_function_symbol(std::uint64_t code_offset) const;
  /// The function that the pointer `anchor` of dialect/entry.hpp addresses.
  const Symbol& resolve_anchor(const std::string& anchor) const;
  /// The addresses of `root` and of its transitive callees.
  std::vector<std::uint64_t> find_reachable_functions(const Symbol& root) const;
  void assign_origins(std::vector<StackFrame>& stack) const;

  // The caller holds `mutex_`.
  std::size_t count_shared_bytes(const Symbol& kernel) const;
  Function describe_function(const Symbol& symbol) const;
  Declaration describe_variable(const Die& die) const;

  const std::filesystem::path library_;
  const std::vector<std::filesystem::path> internal_directories_;
  const ElfFile elf_;
  const std::vector<Symbol> symbols_;
  const std::vector<Relocation> relocations_;
  const std::vector<Declaration> filled_locals_;
  std::vector<Variable> variables_;
  std::vector<std::string_view> dynamic_shared_aliases_;  // symbols of extern __shared__ arrays
  std::optional<std::vector<SourcePath>> used_result_paths_;

  mutable std::recursive_mutex mutex_;  // guards the members below; libdw is not thread-safe
  const DebugInfo debug_info_;
  mutable TypeReader type_reader_;
  mutable std::map<std::size_t, KernelEntry> entries_;
  mutable std::unordered_map<std::uint64_t, std::vector<StackFrame>> inline_stacks_;
  mutable std::unordered_map<std::uint64_t, std::vector<LocalVariable>> locals_;
};

}  // namespace ring
