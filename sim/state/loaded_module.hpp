// A compiled module inside this process. It stays loaded, and each run starts from its initial
// data.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "host/device/kernel_module.hpp"
#include "sim/state/address_space.hpp"
#include "sim/state/call_paths.hpp"

namespace ring::sim {

struct LoadedModule {
  /// Throws Error if the library cannot be loaded.
  static LoadedModule& get_or_load(const std::shared_ptr<const KernelModule>& module);

  struct Kernel {
    abi::Entry entry = nullptr;
    std::span<const std::byte> code;      // of the kernel's own function
    std::size_t static_shared_bytes = 0;  // of the variables declared in the kernel itself
  };
  const Kernel& get_kernel(std::size_t index);

  bool is_code(const void* address) const {
    return address >= code.data() && address < code.data() + code.size();
  }
  bool is_read_only(const std::byte* address, std::size_t bytes) const;
  /// Innermost first, with inlined frames, and without the frames of the module's entry.
  std::vector<StackFrame> get_stack(CodeSite site) const;
  /// Of the function that contains the call. Empty outside the module's code.
  std::span<const LocalVariable> get_locals(const void* return_address) const {
    if (!is_code(return_address)) return {};
    return module->get_locals(static_cast<const std::byte*>(return_address) - base - 1);
  }
  SourceLine get_line(CodeSite site) const { return get_headline(get_stack(site)); }
  /// Whether the call of ringsim_use_result at `site` counts. Requires get_used_result_paths().
  bool is_result_used(CodeSite site);
  /// The first return address into the module among the stack words in [begin, end), or 0.
  CodeSite find_innermost_call(const std::byte* begin, const std::byte* end) const;

  /// The contents of all its __device__ variables, concatenated.
  std::vector<std::byte> save_data() const;
  void restore_data(std::span<const std::byte> data) const;

  std::shared_ptr<const KernelModule> module;
  void* handle = nullptr;
  std::byte* base = nullptr;  // the load bias, which is 0 at the preferred address
  std::span<const std::byte> code;
  std::vector<std::span<const std::byte>> read_only;
  std::vector<std::shared_ptr<const RegionLabel>> labels;  // one for each of the module's variables
  std::size_t thread_local_bytes = 0;
  std::vector<std::byte> initial_data;
  std::vector<Kernel> kernels;
  CallPathTable call_paths;
  std::map<CodeSite, bool> used_result_sites;
  std::set<std::pair<CodeSite, CodeSite>> equivalent_sites;  // known to have the same source lines
};

/// `label` with the name and type of its variable, if it has one. Call it on the host's stack.
RegionLabel resolve_label(const RegionLabel& label);

inline bool is_device_variable(const Variable& variable) {
  return !variable.thread_local_data && !variable.is_read_only;
}

}  // namespace ring::sim
