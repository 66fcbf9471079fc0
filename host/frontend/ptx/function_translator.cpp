#include "host/frontend/ptx/function_translator.hpp"

#include <array>
#include <format>
#include <ranges>

#include "host/system/text.hpp"

namespace ring::ptx {
namespace {

/// The stack of a simulated thread is smaller still.
constexpr std::size_t kMaxLocalBytes = 512 << 10;

constexpr std::string_view kLeaveBlock = "if(kIsStateful)ringsim_leave_block();";

struct ExternalFunction {
  std::string_view symbol, implementation;
  std::size_t operand_count;  // results and arguments
};

constexpr auto kExternalFunctions = std::to_array<ExternalFunction>({
    {"vprintf", "call_vprintf", 3},
    {"malloc", "call_malloc", 2},
    {"free", "call_free", 1},
    {"__assertfail", "call_assertfail", 5},
    {"ringsim_forbid_collectives", "call_forbid_collectives", 1},
    {"ringsim_grid_barrier", "call_grid_barrier", 2},
    {"ringsim_track_result", "call_track_result", 4},
    {"ringsim_examine_result", "call_examine_result", 1},
    {"ringsim_require_examined_results", "ringsim_require_examined_results", 0},
});

/// The C++ types of a call's results and arguments, which are indices of variables.
std::vector<std::string> format_call_types(const Module& module,
                                           std::span<const std::uint32_t> results,
                                           std::span<const std::uint32_t> arguments) {
  std::vector<std::string> types;
  for (const std::uint32_t index : results)
    types.push_back(format_parameter_type(module.variables[index]) + '&');
  for (const std::uint32_t index : arguments)
    types.push_back(format_parameter_type(module.variables[index]));
  return types;
}

}  // namespace

std::string format_parameter_type(const Variable& parameter) {
  return parameter.is_array
             ? std::format("Bytes<{}>", std::max<std::size_t>(parameter.byte_count, 1))
             : "Scalar";
}

std::string format_signature(const Module& module, std::uint32_t function_index) {
  const Function& function = module.functions[function_index];
  std::vector<std::string> parameters =
      format_call_types(module, function.results, function.parameters);
  auto parameter = parameters.begin();
  for (const auto& list : {function.results, function.parameters}) {
    for (const std::uint32_t index : list) {
      const Variable& variable = module.variables[index];
      if (function.is_kernel) {
        *parameter = std::format("Bytes<{},{}>", std::max<std::size_t>(variable.byte_count, 1),
                                 std::min<std::size_t>(variable.alignment, 16));
      }
      *parameter++ += ' ' + format_variable_name(index);
    }
  }
  return std::format("__attribute__((noinline,noipa)) void {}({})",
                     format_function_name(function_index), join(parameters, ","));
}

FunctionTranslator::FunctionTranslator(ModuleContext& context, std::uint32_t function_index)
    : context_(context),
      module_(context.module),
      function_(module_.functions[function_index]),
      analysis_(function_),
      position_{function_index, function_.line, function_.location} {
  std::set<std::uint32_t> locals;
  const auto collect = [&](this const auto& self, const Operand& operand) -> void {
    for (const Operand& element : operand.elements) self(element);
    if (operand.kind != Operand::Kind::variable) return;
    const StateSpace space = module_.variables[operand.index].space;
    if (space == StateSpace::local || space == StateSpace::parameter) locals.insert(operand.index);
  };
  for (const Instruction& instruction : function_.body)
    std::ranges::for_each(instruction.operands, collect);
  for (const auto& list : {function_.results, function_.parameters})
    for (const std::uint32_t index : list) locals.erase(index);
  locals_.assign_range(locals);
}

void FunctionTranslator::refuse(const std::string& reason) const {
  context_.source_map.fail(position_,
                           instruction_ ? std::format("cannot run the PTX instruction {}: {}",
                                                      format_mnemonic(*instruction_), reason)
                                        : std::format("cannot run '{}': {}",
                                                      get_qualified_name(function_.name), reason));
}

void FunctionTranslator::append_line(Position position, const std::string& code) {
  Translation& translation = context_.translation;
  if (context_.options.is_debug) {
    const SourceLine where = context_.source_map.locate(position).first;
    translation.text += std::format("#line {} {}\n", where.line, format_string_literal(where.file));
  }
  translation.text += code + '\n';
  translation.positions.push_back(position);
}

std::string FunctionTranslator::format_prologue() const {
  std::string code = format_signature(module_, position_.function) +
                     "{const u64 base=get_shared_base();u64 a=0;Origin origin=0;"
                     "bool carry=false,flag=false;";
  for (std::uint32_t index = 0; index < function_.registers.size(); ++index) {
    const ScalarType& type = *function_.registers[index];
    code += type.kind == ScalarType::Kind::predicate
                ? std::format("bool r{}=false;", index)
                : std::format("u{} r{}=0;", 8 * type.byte_count, index);
    if (context_.options.is_checked && analysis_.depends_on_load(index))
      code += std::format("Origin o{}=0;", index);
  }
  for (const std::uint32_t index : locals_) {
    const Variable& variable = module_.variables[index];
    const std::string name = format_variable_name(index);
    if (variable.byte_count > kMaxLocalBytes) {
      refuse(std::format("'{}' has {} bytes, and the limit for local memory is {}", variable.name,
                         variable.byte_count, kMaxLocalBytes));
    }
    // Undefined local memory has the same contents in every run.
    code += variable.space == StateSpace::parameter
                ? std::format("{} {}={{}};", format_parameter_type(variable), name)
                : std::format("alignas({0}) u8 {1}[{2}];__builtin_memset({1},0xcd,{2});",
                              variable.alignment, name, variable.byte_count);
  }
  for (auto [name, values] : function_.directives) {
    values.resize(3, 1);
    if (name == "reqnctapercluster") {
      code += std::format("ringsim_enter_cluster({});", join(values, ","));
    } else if (name == "explicitcluster" && !function_.directives.contains("reqnctapercluster")) {
      refuse("it needs cluster dimensions at launch; give them with __cluster_dims__(x, y, z)");
    } else if (!std::ranges::contains(split("maxntid reqntid minnctapersm maxnctapersm maxnreg "
                                            "noreturn explicitcluster maxclusterrank",
                                            ' '),
                                      name)) {
      refuse(std::format("the directive .{} is not supported", name));
    }
  }
  return code;
}

void FunctionTranslator::translate() {
  append_line(position_, format_prologue());
  for (const Instruction& instruction : function_.body) {
    instruction_ = &instruction;
    position_.line = instruction.line;
    if (instruction.location != kNoIndex) position_.location = instruction.location;
    std::string code = translate_instruction(instruction);
    if (instruction.guard) {
      code = std::format("{}if({}){{{}}}", format_use(*instruction.guard),
                         format_source(*instruction.guard, *find_type("pred")), code);
    }
    append_line(position_, code);
  }
  append_line(position_, std::format("leave:;{}}}", function_.is_kernel ? kLeaveBlock : ""));
}

std::string FunctionTranslator::translate_instruction(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode.empty()) return std::format("l{}:;", instruction.operands[0].index);
  if (opcode == "ld" || opcode == "ldu" || opcode == "st") return translate_access();
  if (opcode != "bra" && opcode != "brx" && opcode != "ret" && opcode != "exit" && opcode != "call")
    return translate_from_table(instruction);

  const std::string_view pattern = opcode == "brx" ? "brx idx uni?" : "bra|ret|exit|call uni?";
  if (!match_pattern(pattern, instruction)) refuse(explain_mismatch(instruction, {&pattern, 1}));
  if (opcode == "call") return translate_call();
  if (opcode == "bra" || opcode == "brx") return translate_branch();
  if (!instruction.operands.empty()) refuse("it takes no operands");
  if (opcode == "ret" || function_.is_kernel) return "goto leave;";
  return std::format("{}ringsim_end_thread();", kLeaveBlock);
}

std::string FunctionTranslator::translate_branch() {
  const std::vector<Operand>& operands = instruction_->operands;
  const auto format_jump = [&](const Operand& target) {
    const auto defines_target = [&](const Instruction& instruction) {
      return instruction.opcode.empty() && instruction.operands[0].index == target.index;
    };
    if (target.kind != Operand::Kind::label || std::ranges::none_of(function_.body, defines_target))
      refuse("its target must be a label of an instruction");
    return std::format("goto l{};", target.index);
  };
  if (instruction_->opcode == "bra") {
    if (operands.size() != 1) refuse("it takes one label");
    return format_jump(operands[0]);
  }
  if (operands.size() != 2 || operands[1].kind != Operand::Kind::label ||
      !function_.branch_targets.contains(operands[1].index))
    refuse("it takes an index and a .branchtargets list");
  std::string code = std::format("{}switch({}){{", format_use(operands[0]),
                                 format_source(operands[0], *find_type("u32")));
  for (const auto& [index, target] :
       std::views::enumerate(function_.branch_targets.at(operands[1].index)))
    code += std::format("case {}:{}", index, format_jump(target));
  return code + "default:ringsim_trap();}";
}

std::string FunctionTranslator::translate_call() {
  std::span<const Operand> operands = instruction_->operands;
  std::vector<std::string> names;
  const auto take_list = [&] {
    std::vector<std::uint32_t> variables;
    if (operands.empty() || operands[0].kind != Operand::Kind::list) return variables;
    for (const Operand& element : operands[0].elements) {
      if (element.kind != Operand::Kind::variable ||
          module_.variables[element.index].space != StateSpace::parameter ||
          (function_.is_kernel && std::ranges::contains(function_.parameters, element.index)))
        refuse("its results and arguments must be .param variables of the call");
      variables.push_back(element.index);
      names.push_back(format_variable_name(element.index));
    }
    operands = operands.subspan(1);
    return variables;
  };
  const std::vector<std::uint32_t> results = take_list();
  if (operands.empty()) refuse("it names no function");
  const Operand& target = operands[0];
  operands = operands.subspan(1);
  const std::vector<std::string> types = format_call_types(module_, results, take_list());
  if (target.kind != Operand::Kind::function) {
    return std::format("{}((void(*)({})){})({});", format_use(target), join(types, ","),
                       format_source(target, *find_type("u64")), join(names, ","));
  }

  const Function& callee = module_.functions[target.index];
  std::string name = format_function_name(target.index);
  bool matches =
      !callee.is_kernel && types == format_call_types(module_, callee.results, callee.parameters);
  if (!callee.is_defined) {
    const auto* external =
        std::ranges::find(kExternalFunctions, callee.name, &ExternalFunction::symbol);
    if (external == kExternalFunctions.end()) {
      refuse(callee.name.starts_with("__cudaCDP") || callee.name.starts_with("cuda")
                 ? std::format("it calls {}, and device-side launches and the device runtime API "
                               "are not simulated",
                               callee.name)
                 : std::format("it calls '{}', which the source does not define",
                               get_qualified_name(callee.name)));
    }
    name = external->implementation;
    matches &= types.size() == external->operand_count &&
               std::ranges::all_of(types, [](auto& type) { return type.starts_with("Scalar"); });
  }
  if (!matches) refuse(std::format("its arguments do not match the function '{}'", callee.name));
  return std::format("{}({});", name, join(names, ","));
}

}  // namespace ring::ptx
