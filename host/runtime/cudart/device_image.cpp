#include "host/runtime/cudart/device_image.hpp"

#include <dlfcn.h>
#include <xxhash.h>

#include <format>
#include <numeric>

#include "host/device/program_backend.hpp"
#include "host/frontend/ptx/analysis.hpp"
#include "host/frontend/ptx/parser.hpp"
#include "host/frontend/ptx/ptx_module.hpp"
#include "host/runtime/cudart/fat_binary.hpp"

namespace ring::cudart {
namespace {

using OperandKind = ptx::Operand::Kind;

/// Its two instructions are repeated for each value that must stay in the compiled library.
constexpr std::string_view kAnchorKernel = R"(.version 8.0
.target sm_90
.address_size 64
.entry ringsim_anchor() {
  .reg .b64 %value;
  mov.u64 %value, 0;
  st.volatile.u64 [%value], %value;
})";

bool has_device_storage(const ptx::Variable& variable) {
  using enum ptx::StateSpace;
  return (variable.space == global || variable.space == constant) && !variable.is_extern &&
         !is_literal(variable);
}

bool uses_function_pointers(const ptx::Function& function) {
  return std::ranges::any_of(function.body, [](const ptx::Instruction& instruction) {
    return std::ranges::contains(instruction.operands, OperandKind::function,
                                 &ptx::Operand::kind) != (instruction.opcode == "call");
  });
}

bool uses_clusters(const ptx::Function& function) {
  const auto mentions_cluster = [](const std::string& name) { return name.contains("cluster"); };
  return std::ranges::any_of(function.body, [&](const ptx::Instruction& instruction) {
    return instruction.opcode == "mapa" ||
           std::ranges::any_of(instruction.modifiers, mentions_cluster) ||
           std::ranges::any_of(instruction.operands, mentions_cluster, &ptx::Operand::name);
  });
}

ImageKernel describe_image_kernel(const ptx::Module& module, const ptx::Function& function,
                                  const ptx::Reachable& reachable) {
  ImageKernel kernel{ptx::get_qualified_name(function.name)};
  for (const std::uint32_t parameter : function.parameters)
    kernel.parameter_sizes.push_back(module.variables[parameter].byte_count);
  for (const std::uint32_t index : reachable.variables) {
    if (module.variables[index].space == ptx::StateSpace::shared)
      kernel.static_shared_bytes += module.variables[index].byte_count;
  }
  for (auto [name, values] : function.directives) {
    values.resize(3, 1);
    const Extent extent(values[0], values[1], values[2]);
    if (name == "maxntid" || name == "reqntid") kernel.max_threads_per_block = extent.volume();
    if (name == "reqnctapercluster") kernel.cluster_size = extent;
  }
  return kernel;
}

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t find_root(std::size_t element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }
  void merge_sets(std::size_t first, std::size_t second) {
    parents_[find_root(first)] = find_root(second);
  }

 private:
  std::vector<std::size_t> parents_;
};

template <class Entry>
const Entry& get_image_entry(const std::map<std::string, Entry>& entries,
                             const std::string& symbol) {
  if (const auto found = entries.find(symbol); found != entries.end()) return found->second;
  throw Error(std::format(
      "the program has no PTX for '{}': compile the file that defines it with ringsim-nvcc",
      ptx::get_qualified_name(symbol)));
}

}  // namespace

DeviceImage::DeviceImage(const void* wrapper) : syntax_(read_fat_binary(wrapper, architecture_)) {
  form_groups();
}

const ImageKernel& DeviceImage::get_kernel(const std::string& symbol) const {
  return get_image_entry(kernels_, symbol);
}

const ImageVariable& DeviceImage::get_variable(const std::string& symbol) const {
  return get_image_entry(variables_, symbol);
}

/// The sets' elements are the variables, the functions, and one for all function pointers, which
/// are valid only within one library.
void DeviceImage::form_groups() {
  const std::size_t first_function = syntax_.variables.size();
  const std::size_t function_pointers = first_function + syntax_.functions.size();
  DisjointSets sets(function_pointers + 1);
  const auto merge_reachable = [&](std::size_t element, std::uint32_t function) {
    ptx::Reachable reachable = ptx::find_reachable(syntax_, {&function, 1});
    for (const std::uint32_t index : reachable.variables)
      if (has_device_storage(syntax_.variables[index])) sets.merge_sets(element, index);
    for (const std::uint32_t index : reachable.functions)
      if (uses_function_pointers(syntax_.functions[index]))
        sets.merge_sets(element, function_pointers);
    return reachable;
  };
  std::map<std::uint32_t, ImageKernel*> kernels;
  for (std::uint32_t index = 0; index < syntax_.functions.size(); ++index) {
    const ptx::Function& function = syntax_.functions[index];
    if (!function.is_kernel || !function.is_defined || kernels_.contains(function.name)) continue;
    kernels[index] = &(kernels_[function.name] = describe_image_kernel(
                           syntax_, function, merge_reachable(first_function + index, index)));
  }
  for (std::uint32_t index = 0; index < syntax_.variables.size(); ++index) {
    for (const auto& relocation : syntax_.variables[index].relocations) {
      const bool is_function = relocation.target.kind == OperandKind::function;
      if (is_function) merge_reachable(index, relocation.target.index);
      sets.merge_sets(index, is_function ? function_pointers : relocation.target.index);
    }
  }

  std::map<std::size_t, std::uint32_t> groups_by_root;
  const auto get_group_index = [&](std::size_t element) {
    const auto [entry, is_new] =
        groups_by_root.try_emplace(sets.find_root(element), groups_.size());
    if (is_new) groups_.emplace_back();
    return entry->second;
  };
  for (const auto& [index, kernel] : kernels) {
    kernel->architecture = architecture_;
    kernel->group_index = get_group_index(first_function + index);
    kernel->index_in_group = groups_[kernel->group_index].kernels.size();
    groups_[kernel->group_index].kernels.push_back(index);
  }
  for (std::uint32_t index = 0; index < syntax_.variables.size(); ++index) {
    if (!has_device_storage(syntax_.variables[index])) continue;
    const std::uint32_t group_index = get_group_index(index);
    variables_.try_emplace(syntax_.variables[index].name, group_index, index);
    groups_[group_index].variables.push_back(index);
  }
}

/// The result has the bodies of only the functions that the group reaches. Its last function is a
/// kernel that keeps the variables which only the host uses, and makes the library differ from that
/// of an equal group in another image.
ptx::Module DeviceImage::extract_group(const Group& group) const {
  ptx::Module module{.path = syntax_.path,
                     .variables = syntax_.variables,
                     .functions = syntax_.functions,
                     .locations = syntax_.locations,
                     .files = syntax_.files};
  std::string identity;
  for (const auto& [index, file] : syntax_.files) identity += file;
  for (const auto& [symbol, kernel] : kernels_) identity += symbol;
  std::vector<ptx::Operand> values{
      {.kind = OperandKind::integer, .value = XXH3_64bits(identity.data(), identity.size())}};
  for (const std::uint32_t index : group.variables)
    values.push_back({.kind = OperandKind::variable, .index = index});
  ptx::Function& anchor =
      module.functions.emplace_back(ptx::parse_module(kAnchorKernel, module.path).functions.at(0));
  const std::vector<ptx::Instruction> pattern = std::exchange(anchor.body, {});
  for (const ptx::Operand& value : values) {
    anchor.body.append_range(pattern);
    anchor.body[anchor.body.size() - pattern.size()].operands[1] = value;
  }

  std::vector<std::uint32_t> roots = group.kernels;
  roots.push_back(module.functions.size() - 1);
  const ptx::Reachable reachable = ptx::find_reachable(module, roots);
  bool has_clusters = false;
  for (std::uint32_t index = 0; index < module.functions.size(); ++index) {
    if (!reachable.functions.contains(index)) module.functions[index] = {};
    has_clusters |= uses_clusters(module.functions[index]);
  }
  for (const std::uint32_t index : roots) {
    auto& directives = module.functions[index].directives;
    // Zeros stand for the cluster size of the launch.
    if (has_clusters || directives.contains("explicitcluster"))
      directives.try_emplace("reqnctapercluster", 3, 0);
    // PtxModule finds its kernels through the variables that exports.cuh would define.
    module.variables.push_back(
        {.name =
             std::format("ringsim_kernel_{}", module.variables.size() - syntax_.variables.size()),
         .relocations = {{.target = {.kind = OperandKind::function, .index = index}}}});
  }
  return module;
}

const std::shared_ptr<const KernelModule>& DeviceImage::get_module(std::uint32_t group_index,
                                                                   const ScheduleRequest& request) {
  Group& group = groups_.at(group_index);
  if (group.module) return group.module;
  ptx::PtxInput input{.module = extract_group(group)};
  input.library_directories.append_range(request.library_directories);
  const Unit unit{.kernels = std::vector<Named>(group.kernels.size() + 1),
                  .options = {.debug = request.settings.is_debugged}};
  return group.module = std::make_shared<const ptx::PtxModule>(std::move(input), unit,
                                                               request.settings.checks);
}

void DeviceImages::preload_groups(const ScheduleRequest& request) {
  for (const auto& [wrapper_address, group_index] : request.preloaded_groups) {
    const auto* wrapper = reinterpret_cast<const void*>(wrapper_address);
    // A library that the program loads with dlopen() is not in the server.
    if (Dl_info library; dladdr(wrapper, &library) == 0) continue;
    if (is_linked_fat_binary(wrapper)) continue;  // the server runs no constructor of the program
    preload_module(get_image(wrapper).get_module(group_index, request));
  }
}

const Variable& find_compiled_variable(const KernelModule& module, const ImageVariable& variable) {
  const std::string symbol = ptx::format_variable_name(variable.syntax_index);
  const auto found = std::ranges::find(module.get_variables(), symbol, &Variable::symbol);
  if (found == module.get_variables().end())
    throw Error(std::format("the translated PTX has no symbol {}", symbol));
  return *found;
}

}  // namespace ring::cudart
