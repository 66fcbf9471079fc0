#include "cuda/stack_analysis.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "host/frontend/elf.hpp"

namespace ring::hardware {
namespace {

constexpr char kCallOpcode = '\xe8', kLeaOpcode = '\x8d';  // of x86-64
constexpr std::size_t kDisplacementBytes = 4;

using SymbolMap = std::map<std::uint64_t, Symbol>;                   // by address
using CallGraph = std::map<std::uint64_t, std::set<std::uint64_t>>;  // callees by caller

/// A function's call of itself has no relocation, so the code is searched for call instructions.
CallGraph build_call_graph(const ElfFile& elf, const SymbolMap& functions) {
  CallGraph graph;
  for (const auto& [address, function] : functions) {
    // The compiler moves a function's unlikely branches to NAME.cold.
    const std::string_view name = function.name.substr(0, function.name.find(".cold"));
    const auto caller =
        std::ranges::find(functions, name, [](const auto& entry) { return entry.second.name; });
    auto& callees = graph[caller == functions.end() ? address : caller->first];
    const std::string_view code = elf.read_bytes(address, function.size);
    for (std::size_t end = 1 + kDisplacementBytes; end <= code.size(); ++end) {
      std::int32_t displacement = 0;
      std::memcpy(&displacement, &code[end - kDisplacementBytes], kDisplacementBytes);
      const std::uint64_t target = address + end + displacement;
      if (code[end - kDisplacementBytes - 1] == kCallOpcode && functions.contains(target)) {
        callees.insert(target);
      }
    }
  }
  return graph;
}

/// Removes the functions that call no remaining function, until only cycles and their callers
/// remain.
bool has_cycle(CallGraph graph) {
  for (std::size_t size = 0; size != graph.size();) {
    size = graph.size();
    for (auto entry = graph.begin(); entry != graph.end();) {
      const bool is_leaf = std::ranges::none_of(
          entry->second, [&](std::uint64_t callee) { return graph.contains(callee); });
      entry = is_leaf ? graph.erase(entry) : std::next(entry);
    }
  }
  return !graph.empty();
}

/// Whether the user's code or data holds the address of a function, as a virtual table does.
bool takes_function_address(const ElfFile& elf, const SymbolMap& functions,
                            const SymbolMap& exports) {
  return std::ranges::any_of(elf.read_relocations(), [&](const Relocation& relocation) {
    const auto next_export = exports.upper_bound(relocation.offset);
    if (next_export != exports.begin()) {
      const Symbol& symbol = std::prev(next_export)->second;
      if (relocation.offset < symbol.value + symbol.size) return false;
    }
    if (relocation.section == ".text") {
      return functions.contains(relocation.get_target() + kDisplacementBytes) &&
             elf.read_bytes(relocation.offset - 2, 1).starts_with(kLeaOpcode);
    }
    return relocation.section.contains("data") && functions.contains(relocation.get_target());
  });
}

}  // namespace

bool has_unbounded_stack(const Program& program) {
  const ElfFile elf(program.get_module().get_library_path());
  SymbolMap functions, exports;
  for (const Symbol& symbol : elf.read_symbols()) {
    if (!symbol.is_defined || symbol.size == 0) continue;
    if (symbol.name.starts_with("ringsim_")) {
      exports.emplace(symbol.value, symbol);
    } else if (symbol.kind == Symbol::Kind::function) {
      functions.emplace(symbol.value, symbol);
    }
  }
  return has_cycle(build_call_graph(elf, functions)) ||
         takes_function_address(elf, functions, exports);
}

}  // namespace ring::hardware
