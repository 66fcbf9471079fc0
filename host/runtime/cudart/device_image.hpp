// The device code of one fat binary. A run launches few of a program's kernels, so they are
// compiled at their first use, in groups that share no variable.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/device/kernel_module.hpp"
#include "host/frontend/ptx/syntax.hpp"
#include "host/runtime/protocol.hpp"

namespace ring::cudart {

struct ImageKernel {
  std::string name;  // qualified
  std::uint32_t group_index = 0;
  std::size_t index_in_group = 0;
  std::vector<std::size_t> parameter_sizes;
  std::size_t static_shared_bytes = 0;
  unsigned max_threads_per_block = 1024;
  unsigned architecture = 0;           // of its PTX, such as 90
  std::optional<Extent> cluster_size;  // from __cluster_dims__
};

struct ImageVariable {
  std::uint32_t group_index = 0;
  std::uint32_t syntax_index = 0;
};

class DeviceImage {
 public:
  explicit DeviceImage(const void* wrapper);

  // Both take a mangled name, and throw Error if the image lacks it.
  const ImageKernel& get_kernel(const std::string& symbol) const;
  const ImageVariable& get_variable(const std::string& symbol) const;

  bool is_compiled(std::uint32_t group_index) const {
    return groups_[group_index].module != nullptr;
  }
  /// Throws Error if the group uses an instruction that is not simulated.
  const std::shared_ptr<const KernelModule>& get_module(std::uint32_t group_index,
                                                        const ScheduleRequest& request);

 private:
  struct Group {
    std::vector<std::uint32_t> kernels, variables;  // indices in the syntax tree
    std::shared_ptr<const KernelModule> module;
  };

  void form_groups();
  ptx::Module extract_group(const Group& group) const;

  unsigned architecture_ = 0;
  ptx::Module syntax_;
  std::vector<Group> groups_;
  std::map<std::string, ImageKernel> kernels_;
  std::map<std::string, ImageVariable> variables_;
};

/// The fork server keeps this, so that each group is parsed and loaded only once.
class DeviceImages {
 public:
  DeviceImage& get_image(const void* wrapper) {
    return images_.try_emplace(wrapper, wrapper).first->second;
  }
  void preload_groups(const ScheduleRequest& request);

 private:
  std::map<const void*, DeviceImage> images_;
};

/// The variable of `module` that was translated from `variable`.
const Variable& find_compiled_variable(const KernelModule& module, const ImageVariable& variable);

}  // namespace ring::cudart
