#include "sim/state/loaded_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <map>

namespace ring::sim {
namespace {

std::map<std::string, LoadedModule> modules_by_path;

int read_segments(dl_phdr_info* info, std::size_t /*size*/, void* module) {
  auto& loaded = *static_cast<LoadedModule*>(module);
  if (info->dlpi_name != loaded.module->get_library_path().native()) return 0;
  for (const auto& header : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    const std::span<const std::byte> segment(loaded.base + header.p_vaddr, header.p_memsz);
    if (header.p_type == PT_TLS) loaded.thread_local_bytes = header.p_memsz;
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X)) loaded.code = segment;
    if (header.p_type == PT_GNU_RELRO || (header.p_type == PT_LOAD && !(header.p_flags & PF_W)))
      loaded.read_only.push_back(segment);
  }
  return 1;
}

void load_library(LoadedModule& loaded, const std::shared_ptr<const KernelModule>& module) {
  loaded.handle = dlopen(module->get_library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!loaded.handle) throw Error(std::format("cannot load the compiled source: {}", dlerror()));
  link_map* map = nullptr;
  dlinfo(loaded.handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  loaded.base = reinterpret_cast<std::byte*>(map->l_addr);
  loaded.module = module;
  dl_iterate_phdr(read_segments, &loaded);
  loaded.call_paths = CallPathTable(loaded.code);
  for (std::size_t i = 0; i < module->get_variables().size(); ++i)
    loaded.labels.push_back(
        std::make_shared<RegionLabel>(RegionLabel{.module = &loaded, .variable = i}));
  loaded.initial_data = loaded.save_data();
}

}  // namespace

LoadedModule& LoadedModule::get_or_load(const std::shared_ptr<const KernelModule>& module) {
  LoadedModule& loaded = modules_by_path[module->get_library_path().native()];
  if (!loaded.module) load_library(loaded, module);
  return loaded;
}

const LoadedModule::Kernel& LoadedModule::get_kernel(std::size_t index) {
  kernels.resize(std::max(kernels.size(), index + 1));
  Kernel& kernel = kernels[index];
  if (kernel.entry) return kernel;
  const KernelEntry& entry = module->get_entry(index);
  kernel = {reinterpret_cast<abi::Entry>(dlsym(handle, entry.symbol.c_str())),
            {base + entry.code_offset, entry.code_bytes},
            entry.static_shared_bytes};
  if (!kernel.entry) throw Error(std::format("the module does not export {}", entry.symbol));
  return kernel;
}

bool LoadedModule::is_read_only(const std::byte* address, std::size_t bytes) const {
  return std::ranges::any_of(read_only, [&](std::span<const std::byte> segment) {
    return address >= segment.data() && bytes <= segment.size() &&
           address <= segment.data() + (segment.size() - bytes);
  });
}

std::vector<StackFrame> LoadedModule::get_stack(CodeSite site) const {
  std::vector<StackFrame> stack;
  for (const std::byte* return_address : call_paths.get_path(site))
    stack.append_range(module->get_inline_stack(return_address - base - 1));
  while (!stack.empty() && stack.back().origin == StackFrame::Origin::builtin) stack.pop_back();
  return stack;
}

bool LoadedModule::is_result_used(CodeSite site) {
  if (!used_result_sites.contains(site)) {
    run_on_host_stack([&] {
      const SourcePath path = get_source_path(get_stack(site));
      used_result_sites[site] = std::ranges::any_of(
          *module->get_used_result_paths(),
          [&](const SourcePath& used) { return std::ranges::starts_with(path, used); });
    });
  }
  return used_result_sites[site];
}

CodeSite LoadedModule::find_innermost_call(const std::byte* begin, const std::byte* end) const {
  for (const std::byte* slot = begin; slot < end; slot += sizeof(void*)) {
    const auto* word = reinterpret_cast<const void*>(load_word(slot, sizeof(void*)));
    if (is_code(word)) return to_code_site(word);
  }
  return 0;
}

RegionLabel resolve_label(const RegionLabel& label) {
  if (label.get_name) return {label.get_name(), nullptr, false};
  if (!label.module) return label;
  const KernelModule& module = *label.module->module;
  const Variable& variable = module.get_variables()[label.variable];
  if (variable.storage == Variable::Storage::dynamic_shared)
    return {"dynamic shared memory", nullptr, false};
  Declaration declaration = module.get_declaration(variable);
  const TypeRef type = declaration.type;
  if (type && type->kind == Type::Kind::array)
    return {std::move(declaration.name), type->element, true};
  return {std::move(declaration.name), type, false};
}

std::vector<std::byte> LoadedModule::save_data() const {
  std::vector<std::byte> data;
  for (const Variable& variable : module->get_variables())
    if (is_device_variable(variable))
      data.insert(data.end(), base + variable.offset, base + variable.offset + variable.bytes);
  return data;
}

void LoadedModule::restore_data(std::span<const std::byte> data) const {
  for (const Variable& variable : module->get_variables()) {
    if (!is_device_variable(variable)) continue;
    std::memcpy(base + variable.offset, data.data(), variable.bytes);
    data = data.subspan(variable.bytes);
  }
}

}  // namespace ring::sim
