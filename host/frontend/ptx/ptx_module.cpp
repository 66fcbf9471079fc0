#include "host/frontend/ptx/ptx_module.hpp"

#include <charconv>
#include <format>

#include "host/frontend/ptx/analysis.hpp"
#include "host/system/text.hpp"

namespace ring::ptx {
namespace {

std::string remove_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

PtxModule::PtxModule(PtxInput input, const Unit& unit, bool checked)
    : input_(std::move(input)),
      source_map_(module_, input_.library_directories, input_.is_user_source) {
  if (!input_.debug_object.empty()) types_.emplace(input_.debug_object);
  std::vector<std::uint32_t> kernels;
  Unit generated{.options = {.debug = unit.options.debug}, .includes_dialect = false};
  for (const Named& named : unit.kernels) {
    kernels.push_back(find_kernel(named, kernels.size()));
    kernel_symbols_.push_back(module_.functions[kernels.back()].name);
    generated.kernels.push_back({format_function_name(kernels.back()), named.where});
  }
  Translation translation = translate(module_, source_map_, kernels, {checked, unit.options.debug});
  positions_ = std::move(translation.positions);
  generated.text = std::move(translation.text);
  library_ = compile_source(Program(std::move(generated)), false).module;
  for (const std::uint32_t kernel : kernels)
    entries_.push_back(describe_kernel(kernel, entries_.size()));
}

std::uint32_t PtxModule::find_export(std::string_view role, std::size_t index) const {
  const std::string name = std::format("ringsim_{}_{}", role, index);
  const auto found = std::ranges::find(module_.variables, name, &Variable::name);
  if (found == module_.variables.end() || found->relocations.empty() ||
      found->relocations[0].target.kind != Operand::Kind::function)
    return kNoIndex;
  return found->relocations[0].target.index;
}

std::uint32_t PtxModule::find_kernel(const Named& named, std::size_t index) const {
  if (!input_.is_user_source) {
    const std::uint32_t function = find_export("kernel", index);
    if (function != kNoIndex && module_.functions[function].is_kernel &&
        module_.functions[function].is_defined)
      return function;
    throw Error(named.where, std::format("'{}' cannot be launched: it is not a __global__ function "
                                         "that the source defines",
                                         named.expression));
  }
  std::vector<std::uint32_t> matches;
  std::vector<std::string> symbols;
  for (std::uint32_t i = 0; i < module_.functions.size(); ++i) {
    const Function& function = module_.functions[i];
    if (!function.is_kernel || !function.is_defined) continue;
    if (function.name == named.expression) return i;
    symbols.push_back(function.name);
    if (remove_spaces(get_qualified_name(function.name)) == remove_spaces(named.expression))
      matches.push_back(i);
  }
  if (matches.size() == 1) return matches[0];
  throw Error(named.where,
              std::format("the PTX has {} kernels named '{}'; its .entry symbols are: {}",
                          matches.size(), named.expression, join(symbols, ", ")));
}

KernelEntry PtxModule::describe_kernel(std::uint32_t function_index, std::size_t index) const {
  const Function& kernel = module_.functions[function_index];
  ring::Function declared = describe_function(function_index);
  KernelEntry entry = library_->get_entry(index);
  entry.name = std::move(declared.name);
  entry.where = std::move(declared.where);
  entry.parameters = std::move(declared.parameters);
  // The launch copies each argument with the size of its declared type.
  const auto get_size = [&](std::uint32_t variable) {
    return module_.variables[variable].byte_count;
  };
  if (!std::ranges::equal(
          entry.parameters, kernel.parameters, {},
          [](const Parameter& parameter) { return parameter.type ? parameter.type->size : 0; },
          get_size))
    entry.parameters = infer_parameters(module_, kernel);
  entry.static_shared_bytes = 0;
  for (const std::uint32_t variable : find_reachable(module_, {&function_index, 1}).variables)
    if (module_.variables[variable].space == StateSpace::shared)
      entry.static_shared_bytes += get_size(variable);
  for (const auto& [name, values] : kernel.directives) {
    if (name == "maxntid" || name == "reqntid")
      entry.max_threads_per_block = std::ranges::fold_left(values, 1U, std::multiplies{});
  }
  return entry;
}

ring::Function PtxModule::describe_function(std::uint32_t function_index) const {
  const std::scoped_lock lock(mutex_);
  const Function& function = module_.functions.at(function_index);
  if (auto declared = types_ ? types_->find_function(function.name) : std::nullopt)
    return *declared;
  return {get_qualified_name(function.name),
          source_map_.locate({function_index, function.line, function.location}).first};
}

Declaration PtxModule::get_declaration(const ring::Variable& variable) const {
  if (variable.storage == ring::Variable::Storage::dynamic_shared) return {"dynamic shared memory"};
  std::uint32_t index = kNoIndex;
  const std::string& symbol = variable.symbol;
  std::from_chars(symbol.data() + symbol.rfind('_') + 1, symbol.data() + symbol.size(), index);
  if (index >= module_.variables.size()) return {"reserved shared memory"};
  const std::scoped_lock lock(mutex_);
  const Variable& declared = module_.variables[index];
  if (auto declaration = types_ ? types_->find_variable(declared.name) : std::nullopt)
    return *declaration;
  return {get_qualified_name(declared.name)};
}

std::span<const StackFrame> PtxModule::get_inline_stack(std::uint64_t code_offset) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = inline_stacks_.try_emplace(code_offset);
  std::vector<StackFrame>& stack = entry->second;
  if (!is_new) return stack;
  for (const StackFrame& frame : library_->get_inline_stack(code_offset)) {
    if (frame.where.file == kGeneratedFile && frame.where.line - 1 < positions_.size()) {
      stack = source_map_.get_stack(positions_[frame.where.line - 1]);
      break;
    }
    // A build for the debugger has the source's own lines.
    if (frame.function.starts_with("function_")) {
      std::uint32_t index = 0;
      std::from_chars(frame.function.data() + 9, frame.function.data() + frame.function.size(),
                      index);
      stack = {{module_.functions.at(index).name, frame.where, frame.origin}};
      break;
    }
  }
  for (StackFrame& frame : stack) frame.function = get_qualified_name(frame.function);
  return stack;
}

ring::Function PtxModule::get_function(std::size_t function_index) const {
  const std::uint32_t index = find_export("function", function_index);
  if (index == kNoIndex) throw Error("a handler must be a __device__ function");
  ring::Function function = describe_function(index);
  // nvcc's DWARF has no namespaces.
  for (Parameter& parameter : function.parameters) {
    if (!parameter.type || parameter.type->name != "RingContext") continue;
    Type context = *parameter.type;
    context.name = "ring::RingContext";
    parameter.type = std::make_shared<const Type>(std::move(context));
  }
  return function;
}

TypeRef PtxModule::get_type(std::size_t type_index) const {
  return describe_function(find_export("type", type_index))
      .parameters.at(0)
      .type->fields.at(0)
      .type;
}

std::vector<TemplateUse> PtxModule::get_template_uses(std::size_t function_index,
                                                      std::string_view prefix) const {
  const std::uint32_t root = find_export("function", function_index);
  const std::scoped_lock lock(mutex_);
  std::vector<TemplateUse> uses;
  std::set<std::uint32_t> visited;
  for (const std::uint32_t function : find_reachable(module_, {&root, 1}).functions) {
    for (const Instruction& instruction : module_.functions[function].body) {
      for (std::uint32_t index = instruction.location;
           index != kNoIndex && visited.insert(index).second;
           index = module_.locations[index].caller) {
        const Location& location = module_.locations[index];
        const std::string_view name = types_->get_function_name(location.function);
        if (!name.starts_with(prefix) || !name.contains('<')) continue;
        if (TypeRef argument = types_->find_template_argument(location.function)) {
          uses.push_back({std::string(name.substr(0, name.find('<'))), std::move(argument),
                          source_map_.locate({function, instruction.line, location.caller}).first});
        }
      }
    }
  }
  return uses;
}

}  // namespace ring::ptx
