#include "host/frontend/source/source_module.hpp"

#include <dwarf.h>

#include <algorithm>
#include <format>
#include <tuple>

#include "host/frontend/source/exports.hpp"
#include "host/frontend/source/linker_script.hpp"
#include "host/frontend/source/local_initialization.hpp"
#include "host/reflection/local_variables.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

Variable::Storage classify_storage(const Symbol& symbol) {
  if (symbol.name == kDynamicSharedSymbol) return Variable::Storage::dynamic_shared;
  for (const std::string_view prefix : {"_ZGV", "__tls_guard", "DW.ref.", "ringsim_bookkeeping_"}) {
    if (symbol.name.starts_with(prefix)) return Variable::Storage::bookkeeping;
  }
  if (symbol.section == kConstantSection || symbol.section == kReadOnlySection)
    return Variable::Storage::constant;
  return symbol.kind == Symbol::Kind::data ? Variable::Storage::device : Variable::Storage::shared;
}

/// Whether `symbol`, mangled or not, can belong to a variable with the identifier `name`.
bool matches_identifier(std::string_view symbol, std::string_view name) {
  return symbol == name || symbol.contains(std::format("{}{}", name.size(), name));
}

/// A displacement is relative to the end of its 4-byte field.
std::uint64_t get_call_target(const Relocation& call) { return call.get_target() + 4; }

}  // namespace

SourceModule::SourceModule(fs::path library, std::vector<fs::path> internal_directories)
    : library_(std::move(library)),
      internal_directories_(std::move(internal_directories)),
      elf_(library_),
      symbols_(elf_.read_symbols()),
      relocations_(elf_.read_relocations()),
      filled_locals_(decode_filled_locals(elf_.read_section(kFilledLocalsSection))),
      debug_info_(elf_.get_handle()),
      type_reader_(debug_info_) {
  read_variables();
}

void SourceModule::read_variables() {
  for (const Symbol& symbol : symbols_) {
    const bool is_thread_local = symbol.kind == Symbol::Kind::thread_local_data;
    if (!is_thread_local && symbol.kind != Symbol::Kind::data) continue;
    if (!symbol.is_writable && symbol.section != kReadOnlySection) continue;
    if (symbol.size > 0) {
      variables_.push_back({std::string(symbol.name), classify_storage(symbol), symbol.value,
                            symbol.size, is_thread_local, !symbol.is_writable});
    } else if (is_thread_local) {
      dynamic_shared_aliases_.push_back(symbol.name);
    }
  }
  std::ranges::sort(variables_, {}, [](const Variable& variable) {
    return std::tuple(variable.thread_local_data, variable.offset);
  });
}

const KernelEntry& SourceModule::get_entry(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = entries_.find(index); entry != entries_.end()) return entry->second;
  const Symbol& symbol = resolve_anchor(std::format("ringsim_kernel_address_{}", index));
  Function kernel = describe_function(symbol);
  KernelEntry& entry = entries_[index] = {.name = std::move(kernel.name),
                                          .symbol = std::format("ringsim_kernel_{}", index),
                                          .where = std::move(kernel.where),
                                          .parameters = std::move(kernel.parameters),
                                          .code_offset = symbol.value,
                                          .code_bytes = symbol.size,
                                          .static_shared_bytes = count_shared_bytes(symbol)};
  const auto bound = std::ranges::find(
      symbols_, std::format("{}{}", kLaunchBoundPrefix, symbol.name), &Symbol::name);
  if (bound != symbols_.end()) entry.max_threads_per_block = bound->value;
  return entry;
}

Declaration SourceModule::get_declaration(const Variable& variable) const {
  const std::scoped_lock lock(mutex_);
  if (variable.storage == Variable::Storage::dynamic_shared) {
    // With several aliases, the one that an access used is unknown.
    if (dynamic_shared_aliases_.size() != 1) return {"dynamic shared memory"};
    const std::string_view alias = dynamic_shared_aliases_.front();
    for (const Die& die : debug_info_.variables()) {
      if (die.has(DW_AT_declaration) && matches_identifier(alias, die.name()))
        return describe_variable(die);
    }
    // clang++ emits no debug information for a variable that is only declared.
    const std::string name = demangle_symbol(alias);
    return {name.substr(name.rfind(':') + 1)};
  }
  for (const Die& die : debug_info_.variables()) {
    // Variables that the linker discarded all have offset 0, so the name must match too.
    if (die.static_offset() == variable.offset && matches_identifier(variable.symbol, die.name()))
      return describe_variable(die);
  }
  return {demangle_symbol(variable.symbol)};
}

std::span<const StackFrame> SourceModule::get_inline_stack(std::uint64_t code_offset) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = inline_stacks_.try_emplace(code_offset);
  if (is_new) {
    entry->second = debug_info_.get_inline_stack(code_offset);
    assign_origins(entry->second);
  }
  return entry->second;
}

std::span<const LocalVariable> SourceModule::get_locals(std::uint64_t code_offset) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = locals_.try_emplace(code_offset);
  if (!is_new) return entry->second;
  for (const auto& [die, frame_offset, bytes] : find_locals(debug_info_, code_offset)) {
    const SourceLine where = die.get_declaration_line();
    const bool is_users = !where.file.empty() && !is_below(where.file, internal_directories_);
    entry->second.push_back(
        {is_users ? describe_variable(die) : Declaration{}, frame_offset, bytes});
  }
  return entry->second;
}

Function SourceModule::get_function(std::size_t function_index) const {
  const std::scoped_lock lock(mutex_);
  return describe_function(
      resolve_anchor(std::format("ringsim_function_address_{}", function_index)));
}

TypeRef SourceModule::get_type(std::size_t type_index) const {
  const std::scoped_lock lock(mutex_);
  const std::string anchor = std::format("ringsim_type_{}", type_index);
  const auto die = std::ranges::find(debug_info_.variables(), anchor, &Die::name);
  if (die == debug_info_.variables().end())
    throw Error(std::format("{} does not define {}", library_.native(), anchor));
  return type_reader_.type_of(*die)->element;
}

std::vector<TemplateUse> SourceModule::get_template_uses(std::size_t function_index,
                                                         std::string_view prefix) const {
  const std::scoped_lock lock(mutex_);
  const Symbol& root = resolve_anchor(std::format("ringsim_function_address_{}", function_index));
  std::vector<TemplateUse> uses;
  for (const std::uint64_t address : find_reachable_functions(root)) {
    for (const InlinedCall& call : debug_info_.find_inlined_calls(address, prefix)) {
      const std::string name(call.callee.name());
      std::vector<StackFrame> stack;
      stack.reserve(call.lines.size());
      for (const SourceLine& line : call.lines) stack.push_back({.where = line});
      assign_origins(stack);
      for (const Die& child : call.callee.children()) {
        if (child.tag() != DW_TAG_template_type_parameter) continue;
        uses.push_back(
            {name.substr(0, name.find('<')), type_reader_.type_of(child), get_headline(stack)});
      }
    }
  }
  return uses;
}

SourceLine SourceModule::find_use(std::string_view symbol) const {
  std::vector<std::uint64_t> uses;
  for (const Relocation& relocation : relocations_) {
    if (relocation.section == ".text" && relocation.symbol == symbol)
      uses.push_back(relocation.offset);
  }
  // Breadth-first search through the callers.
  for (std::size_t index = 0; index < uses.size(); ++index) {
    const std::span<const StackFrame> stack = get_inline_stack(uses[index]);
    if (find_user_frame(stack)) return get_headline(stack);
    const Symbol* const function = find_function_symbol(uses[index]);
    for (const Relocation& relocation : relocations_) {
      if (function != nullptr && get_call_target(relocation) == function->value &&
          !std::ranges::contains(uses, relocation.offset)) {
        uses.push_back(relocation.offset);
      }
    }
  }
  return uses.empty() ? SourceLine{} : get_headline(get_inline_stack(uses.front()));
}

const Symbol* SourceModule::find_function_symbol(std::uint64_t code_offset) const {
  const auto function = std::ranges::find_if(symbols_, [&](const Symbol& symbol) {
    return symbol.kind == Symbol::Kind::function && code_offset - symbol.value < symbol.size;
  });
  return function == symbols_.end() ? nullptr : &*function;
}

const Symbol& SourceModule::resolve_anchor(const std::string& anchor) const {
  const auto pointer = std::ranges::find(symbols_, anchor, &Symbol::name);
  for (const Relocation& relocation : relocations_) {
    if (pointer == symbols_.end() || relocation.offset != pointer->value) continue;
    for (const Symbol& symbol : symbols_) {
      if (symbol.kind == Symbol::Kind::function && symbol.value == relocation.get_target())
        return symbol;
    }
  }
  throw Error(std::format("{} does not define {}", library_.native(), anchor));
}

std::vector<SourcePath> SourceModule::find_calls(std::string_view symbol) const {
  std::vector<SourcePath> paths;
  for (const Relocation& relocation : relocations_) {
    if (relocation.symbol != symbol) continue;
    SourcePath path = get_source_path(get_inline_stack(relocation.offset));
    if (!path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

std::vector<std::uint64_t> SourceModule::find_reachable_functions(const Symbol& root) const {
  std::map<std::uint64_t, std::uint64_t> function_ends;
  for (const Symbol& symbol : symbols_) {
    if (symbol.kind == Symbol::Kind::function)
      function_ends[symbol.value] = symbol.value + symbol.size;
  }
  std::vector<std::uint64_t> reachable = {root.value};
  for (std::size_t index = 0; index < reachable.size(); ++index) {
    const std::uint64_t start = reachable[index], end = function_ends[start];
    for (const Relocation& relocation : relocations_) {
      if (relocation.offset < start || relocation.offset >= end) continue;
      const std::uint64_t target = get_call_target(relocation);
      if (function_ends.contains(target) && !std::ranges::contains(reachable, target))
        reachable.push_back(target);
    }
  }
  return reachable;
}

void SourceModule::assign_origins(std::vector<StackFrame>& stack) const {
  using enum StackFrame::Origin;
  for (StackFrame& frame : stack) {
    if (is_export_line(frame.where) || frame.where.file.contains("/ringsim/dialect/")) {
      frame.origin = builtin;
    } else {
      frame.origin = is_below(frame.where.file, internal_directories_) ? library : user;
    }
  }
}

/// The size of the __shared__ variables that `kernel` declares, and of the user's others that it
/// or its callees refer to.
std::size_t SourceModule::count_shared_bytes(const Symbol& kernel) const {
  // The symbol of a static local is _ZZ, the function's name, E, and the variable's name.
  const std::string prefix = kernel.name.starts_with("_Z")
                                 ? std::format("_ZZ{}E", kernel.name.substr(2))
                                 : std::format("_ZZ{}{}E", kernel.name.size(), kernel.name);
  std::size_t bytes = 0;
  std::vector<std::uint64_t> functions;
  for (const Variable& variable : variables_) {
    if (variable.storage != Variable::Storage::shared) continue;
    const auto is_reachable_use = [&](const Relocation& relocation) {
      if (relocation.symbol != variable.symbol) return false;
      if (functions.empty()) functions = find_reachable_functions(kernel);
      const Symbol* const function = find_function_symbol(relocation.offset);
      return function != nullptr && std::ranges::contains(functions, function->value);
    };
    if (variable.symbol.starts_with(prefix) ||
        (!is_below(get_declaration(variable).where.file, internal_directories_) &&
         std::ranges::any_of(relocations_, is_reachable_use))) {
      bytes += variable.bytes;
    }
  }
  return bytes;
}

Function SourceModule::describe_function(const Symbol& symbol) const {
  const std::optional<Die> code = debug_info_.find_function_at(symbol.value);
  if (!code) throw Error(std::format("{} has no debug information", demangle_symbol(symbol.name)));
  const Die die = code->get_referenced(DW_AT_abstract_origin).value_or(*code);
  Function function{debug_info_.qualified_name(die), die.get_declaration_line(),
                    type_reader_.type_of(die)};
  function.parameters = read_parameters(die, type_reader_);
  return function;
}

Declaration SourceModule::describe_variable(const Die& die) const {
  return {std::string(die.name()), type_reader_.type_of(die), die.get_declaration_line()};
}

}  // namespace ring
