// A translated PTX module, as the simulator and the reflection of types see it.
#pragma once

#include <map>
#include <mutex>

#include "host/frontend/program.hpp"
#include "host/frontend/ptx/debug_types.hpp"
#include "host/frontend/ptx/translator.hpp"

namespace ring::ptx {

struct PtxInput {
  Module module;
  std::filesystem::path debug_object;  // empty if there is no debug information
  std::vector<std::filesystem::path> library_directories;
  bool is_user_source = false;  // a .ptx file, and not nvcc's output for a unit
};

class PtxModule final : public KernelModule, public Reflection {
 public:
  /// Translates the unit's kernels, and compiles the translation.
  PtxModule(PtxInput input, const Unit& unit, bool checked);

  const std::filesystem::path& get_library_path() const override {
    return library_->get_library_path();
  }
  const KernelEntry& get_entry(std::size_t index) const override { return entries_.at(index); }
  std::span<const ring::Variable> get_variables() const override {
    return library_->get_variables();
  }
  Declaration get_declaration(const ring::Variable& variable) const override;
  std::span<const StackFrame> get_inline_stack(std::uint64_t code_offset) const override;

  ring::Function get_function(std::size_t function_index) const override;
  TypeRef get_type(std::size_t type_index) const override;
  std::vector<TemplateUse> get_template_uses(std::size_t function_index,
                                             std::string_view prefix) const override;

  const std::vector<std::string>& get_kernel_symbols() const { return kernel_symbols_; }

 private:
  /// The function whose address initializes the variable that exports.cuh defines.
  std::uint32_t find_export(std::string_view role, std::size_t index) const;
  std::uint32_t find_kernel(const Named& named, std::size_t index) const;
  KernelEntry describe_kernel(std::uint32_t function_index, std::size_t index) const;
  ring::Function describe_function(std::uint32_t function_index) const;

  const PtxInput input_;
  const Module& module_ = input_.module;
  const SourceMap source_map_;
  std::vector<Position> positions_;
  std::shared_ptr<const KernelModule> library_;  // the compiled translation
  std::vector<KernelEntry> entries_;
  std::vector<std::string> kernel_symbols_;

  mutable std::mutex mutex_;
  mutable std::optional<DebugTypes> types_;
  mutable std::map<std::uint64_t, std::vector<StackFrame>> inline_stacks_;
};

}  // namespace ring::ptx
