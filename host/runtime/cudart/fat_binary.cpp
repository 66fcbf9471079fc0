#include "host/runtime/cudart/fat_binary.hpp"

#include <cstring>
#include <map>

#include "host/frontend/ptx/parser.hpp"

namespace ring::cudart {
namespace {

/// __fatBinC_Wrapper_t of fatbinary_section.h.
struct FatBinaryWrapper {
  std::uint32_t magic, version;
  const std::byte* data;
  const std::byte* const* linked_binaries;  // in version 2; ends with null
};

struct FatBinaryHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entry_bytes;
};

struct FatBinaryEntry {
  static constexpr std::uint16_t kPtx = 1;
  static constexpr std::uint64_t kCompressionFlags = 0xa000;

  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t unused[3], architecture;
  std::uint64_t name_location, flags;
};

template <class Record>
Record read_record(const std::byte* address) {
  Record record;
  std::memcpy(&record, address, sizeof record);
  return record;
}

/// Empty if the binary has no uncompressed PTX.
std::string_view find_ptx_text(const std::byte* binary, unsigned& architecture) {
  constexpr std::uint32_t kMagic = 0xba55ed50;
  const auto header = read_record<FatBinaryHeader>(binary);
  if (header.magic != kMagic) return {};
  const std::byte* position = binary + header.header_bytes;
  for (const std::byte* end = position + header.entry_bytes; position < end;) {
    const auto entry = read_record<FatBinaryEntry>(position);
    const auto* payload = reinterpret_cast<const char*>(position + entry.header_bytes);
    if (entry.kind == FatBinaryEntry::kPtx &&
        (entry.flags & FatBinaryEntry::kCompressionFlags) == 0) {
      architecture = entry.architecture;
      return {payload, strnlen(payload, entry.payload_bytes)};
    }
    position += entry.header_bytes + entry.payload_bytes;
  }
  return {};
}

template <class Visitor>
void visit_module_operands(ptx::Module& module, const Visitor& visit) {
  for (ptx::Function& function : module.functions)
    for (ptx::Instruction& instruction : function.body)
      for (ptx::Operand& operand : instruction.operands) visit_operands(operand, visit);
  for (ptx::Variable& variable : module.variables)
    for (auto& relocation : variable.relocations) visit_operands(relocation.target, visit);
}

void append_module(ptx::Module& linked, ptx::Module unit) {
  const auto shift_index = [](std::uint32_t& index, std::size_t offset) {
    if (index != ptx::kNoIndex) index += offset;
  };
  visit_module_operands(unit, [&](ptx::Operand& operand) {
    if (operand.kind == ptx::Operand::Kind::variable) operand.index += linked.variables.size();
    if (operand.kind == ptx::Operand::Kind::function) operand.index += linked.functions.size();
  });
  for (ptx::Function& function : unit.functions) {
    shift_index(function.location, linked.locations.size());
    for (auto& instruction : function.body)
      shift_index(instruction.location, linked.locations.size());
    for (std::uint32_t& index : function.parameters) index += linked.variables.size();
    for (std::uint32_t& index : function.results) index += linked.variables.size();
  }
  const std::uint32_t file_offset = linked.files.empty() ? 0 : linked.files.rbegin()->first + 1;
  for (ptx::Location& location : unit.locations) {
    location.file += file_offset;
    shift_index(location.caller, linked.locations.size());
  }
  for (const auto& [index, file] : unit.files) linked.files[index + file_offset] = file;
  const auto move_to = [](auto& target, auto& source) {
    std::ranges::move(source, std::back_inserter(target));
  };
  move_to(linked.variables, unit.variables);
  move_to(linked.functions, unit.functions);
  move_to(linked.locations, unit.locations);
}

/// Makes each reference to a declaration, or to a repeated definition of a variable, refer to the
/// first definition. With -rdc, nvcc gives variables with internal linkage unique names.
void resolve_symbols(ptx::Module& module) {
  std::map<std::string_view, std::uint32_t> functions, variables;
  for (std::uint32_t i = 0; i < module.functions.size(); ++i)
    if (module.functions[i].is_defined) functions.try_emplace(module.functions[i].name, i);
  const auto is_linked = [](const ptx::Variable& variable) {
    using enum ptx::StateSpace;
    return (variable.space == global || variable.space == constant) && !is_literal(variable);
  };
  for (std::uint32_t i = 0; i < module.variables.size(); ++i) {
    const ptx::Variable& variable = module.variables[i];
    if (is_linked(variable) && !variable.is_extern) variables.try_emplace(variable.name, i);
  }
  visit_module_operands(module, [&](ptx::Operand& operand) {
    const auto redirect = [&](const auto& definitions, std::string_view name) {
      if (const auto found = definitions.find(name); found != definitions.end())
        operand.index = found->second;
    };
    if (operand.kind == ptx::Operand::Kind::function && !module.functions[operand.index].is_defined)
      redirect(functions, module.functions[operand.index].name);
    if (operand.kind == ptx::Operand::Kind::variable && is_linked(module.variables[operand.index]))
      redirect(variables, module.variables[operand.index].name);
  });
}

}  // namespace

bool is_literal(const ptx::Variable& variable) {
  return variable.name.starts_with('$') || variable.name.starts_with("__unnamed") ||
         variable.name.starts_with("__const");
}

bool is_linked_fat_binary(const void* wrapper) {
  return static_cast<const FatBinaryWrapper*>(wrapper)->version == 2;
}

ptx::Module read_fat_binary(const void* wrapper_address, unsigned& architecture) {
  const auto& wrapper = *static_cast<const FatBinaryWrapper*>(wrapper_address);
  std::vector<const std::byte*> binaries;
  if (wrapper.version == 1) binaries.push_back(wrapper.data);
  for (const auto* next = wrapper.linked_binaries; wrapper.version == 2 && *next; ++next)
    binaries.push_back(*next);

  ptx::Module module{.path = "<embedded PTX>"};
  for (const std::byte* binary : binaries) {
    if (const std::string_view text = find_ptx_text(binary, architecture); !text.empty())
      append_module(module, ptx::parse_module(text, module.path));
  }
  if (binaries.size() > 1) resolve_symbols(module);
  return module;
}

}  // namespace ring::cudart
