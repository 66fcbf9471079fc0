#include "host/runtime/host_symbolizer.hpp"

#include <dwarf.h>

#include <algorithm>

#include "host/frontend/elf.hpp"
#include "host/reflection/debug_info.hpp"
#include "host/system/files.hpp"

namespace ring {

struct HostSymbolizer::DebugFile {
  explicit DebugFile(const std::filesystem::path& file) : elf(file), debug_info(elf.get_handle()) {}

  /// The directory to which the file names of the code at `offset` are relative.
  std::filesystem::path get_build_directory(std::uint64_t offset) const {
    const std::optional<Die> function = debug_info.find_function_at(offset);
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char* const directory = dwarf_formstring(dwarf_attr(
        dwarf_diecu(function->get(), &unit, nullptr, nullptr), DW_AT_comp_dir, &attribute));
    return directory ? directory : "";
  }

  ElfFile elf;
  DebugInfo debug_info;
};

HostSymbolizer::HostSymbolizer(std::vector<std::filesystem::path> files,
                               std::vector<std::filesystem::path> library_directories)
    : files_(std::move(files)), library_directories_(std::move(library_directories)) {}

HostSymbolizer::~HostSymbolizer() = default;

const std::vector<StackFrame>& HostSymbolizer::get_inline_stack(const CodeAddress& call) {
  const auto [entry, is_new] = inline_stacks_.try_emplace({call.file, call.offset});
  std::vector<StackFrame>& stack = entry->second;
  if (!is_new) return stack;
  const auto [file, is_new_file] = debug_files_.try_emplace(call.file);
  if (is_new_file && std::ranges::contains(files_, std::filesystem::weakly_canonical(call.file))) {
    try {
      file->second = std::make_unique<DebugFile>(call.file);
    } catch (const Error&) {
      return stack;  // it was built with -g0
    }
  }
  if (!file->second) return stack;
  stack = file->second->debug_info.get_inline_stack(call.offset);
  for (StackFrame& frame : stack) {
    const auto path = file->second->get_build_directory(call.offset) / frame.where.file;
    frame.where.file = path.lexically_normal();
    const bool is_library =
        is_below(std::filesystem::weakly_canonical(path), library_directories_) ||
        frame.where.file.contains("/include/c++/");
    frame.origin = is_library ? StackFrame::Origin::library : StackFrame::Origin::user;
  }
  return stack;
}

std::vector<StackFrame> HostSymbolizer::get_stack(const std::vector<CodeAddress>& calls) {
  std::vector<StackFrame> stack;
  for (const CodeAddress& call : calls) stack.append_range(get_inline_stack(call));
  // The caller of a stub is the host function with the kernel's name.
  const auto stub = std::ranges::find_last_if(
      stack, [](const StackFrame& frame) { return frame.function.contains("__device_stub_"); });
  if (stub.size() > 2) stack.erase(stack.begin(), stub.begin() + 2);
  std::erase_if(stack,
                [](const StackFrame& frame) { return frame.where.file.contains("/tmpxft_"); });
  return stack;
}

}  // namespace ring
