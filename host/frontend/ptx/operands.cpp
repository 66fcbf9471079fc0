// The C++ expressions for operands, addresses and memory orders.
#include <array>
#include <format>

#include "host/frontend/ptx/function_translator.hpp"
#include "host/frontend/ptx/parser.hpp"

namespace ring::ptx {
namespace {

struct SpecialRegister {
  std::string_view name, code;  // {0} is the component
};

// clang-format off
constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%tid", "ringsim_thread_index.{0}"},
    {"%ntid", "ringsim_block_size.{0}"},
    {"%ctaid", "ringsim_block_index.{0}"},
    {"%nctaid", "ringsim_grid_size.{0}"},
    {"%laneid", "get_lane()"},
    {"%warpid", "get_thread_rank()/32"},
    {"%nwarpid", "64"},
    {"%smid", "get_block_rank()%132"},
    {"%nsmid", "132"},
    {"%lanemask_eq", "1U<<get_lane()"},
    {"%lanemask_lt", "make_mask(get_lane())"},
    {"%lanemask_le", "make_mask(get_lane()+1)"},
    {"%lanemask_ge", "~0U<<get_lane()"},
    {"%lanemask_gt", "~1U<<get_lane()"},
    {"%clock", "ringsim_clock()"},
    {"%clock_hi", "ringsim_clock()>>32"},
    {"%clock64", "ringsim_clock()"},
    {"%globaltimer", "ringsim_clock()"},
    {"%globaltimer_lo", "ringsim_clock()"},
    {"%globaltimer_hi", "ringsim_clock()>>32"},
    {"%envreg1", "ringsim_get_grid_workspace()>>32"},
    {"%envreg2", "ringsim_get_grid_workspace()"},
    {"%dynamic_smem_size", "ringsim_get_dynamic_shared_bytes()"},
    {"%reserved_smem_offset_1", "ringsim_reserve_shared((u64)reserved_shared_memory,sizeof reserved_shared_memory)-base"},
    {"%is_explicit_cluster", "get_cluster_block_count()>1"},
    {"%clusterid", "ringsim_block_index.{0}/ringsim_get_cluster_size().{0}"},
    {"%nclusterid", "ringsim_grid_size.{0}/ringsim_get_cluster_size().{0}"},
    {"%cluster_ctaid", "ringsim_block_index.{0}%ringsim_get_cluster_size().{0}"},
    {"%cluster_nctaid", "ringsim_get_cluster_size().{0}"},
    {"%cluster_ctarank", "get_cluster_rank()"},
    {"%cluster_nctarank", "get_cluster_block_count()"},
});
// clang-format on

/// libcu++'s untimed waits read the clock only to choose how long to sleep. A thread that reads the
/// clock can never be shown to hang, so for these waits no time passes.
bool is_untimed_backoff(std::span<const StackFrame> stack) {
  bool has_backoff = false;
  for (const StackFrame& frame : stack) {
    if (frame.origin == StackFrame::Origin::user) break;
    if (frame.function.contains("chrono") && has_backoff) return false;
    has_backoff |= frame.function.contains("thread_poll_with_backoff");
  }
  return has_backoff;
}

}  // namespace

std::string format_type(const ScalarType& type) {
  if (type.kind == ScalarType::Kind::predicate) return "bool";
  const bool is_signed = type.kind == ScalarType::Kind::signed_integer && type.element.empty();
  return (is_signed ? 's' : 'u') + std::to_string(8 * type.byte_count);
}

std::string_view format_order(const Match& match) {
  if (match.has("sc")) return "Order::seq_cst";
  if (match.has("acq_rel")) return "Order::acq_rel";
  if (match.has("acquire")) return "Order::acquire";
  return match.has("release") ? "Order::release" : "Order::relaxed";
}

/// The memory model has no cluster scope. Without clusters it is exactly the block's.
std::string FunctionTranslator::format_scope(const Match& match) const {
  if (match.has("cta") || (match.has("cluster") && !context_.has_clusters)) return "Scope::block";
  return match.has("sys") || match.has("volatile") ? "Scope::system" : "Scope::device";
}

std::string FunctionTranslator::format_mode(const Match& match, unsigned byte_count) const {
  // An update whose result is never read may take effect later.
  const Operand& result = instruction_->operands[0];
  const bool discards_result =
      instruction_->opcode == "red" ||
      (instruction_->opcode == "atom" && !match.has("cas") && result.elements.empty() &&
       (result.kind != Operand::Kind::register_name || !analysis_.is_read(result.index)));
  return std::format("Mode{{{},{},{},{}}}", byte_count, format_order(match), format_scope(match),
                     discards_result);
}

std::string FunctionTranslator::format_special_register(const Operand& operand) const {
  const auto* found = std::ranges::find(kSpecialRegisters, operand.name, &SpecialRegister::name);
  if (found == kSpecialRegisters.end())
    refuse(std::format("{} is not a declared register or a supported special one", operand.name));
  const std::string& component = operand.suffix;
  const bool is_valid = found->code.contains("{0}")
                            ? component == "x" || component == "y" || component == "z"
                            : component.empty();
  if (!is_valid) refuse(std::format("{} has no component '{}'", operand.name, component));
  if (operand.name == "%globaltimer" &&
      is_untimed_backoff(context_.source_map.get_stack(position_)))
    return "0";
  return std::vformat(found->code, std::make_format_args(component));
}

/// The generic address of a variable or function.
std::string FunctionTranslator::format_symbol_address(const Operand& operand) const {
  if (operand.kind == Operand::Kind::function) {
    const Function& function = module_.functions[operand.index];
    if (!function.is_defined)
      refuse(std::format("the source does not define '{}'", get_qualified_name(function.name)));
    return "(u64)&" + format_function_name(operand.index);
  }
  const Variable& variable = module_.variables[operand.index];
  if (variable.space == StateSpace::opaque) refuse("textures and surfaces are not simulated");
  if (!variable.is_extern) return "(u64)&" + format_variable_name(operand.index);
  if (variable.space != StateSpace::shared)
    refuse(std::format("the source does not define '{}'", get_qualified_name(variable.name)));
  return "(u64)&ringsim_dynamic_shared";
}

std::string FunctionTranslator::format_source(const Operand& operand,
                                              const ScalarType& type) const {
  using enum Operand::Kind;
  const bool is_predicate = type.kind == ScalarType::Kind::predicate;
  if (!operand.suffix.empty() && operand.kind != special_register) {
    // The default selectors of the video instructions.
    const std::string_view identity =
        &operand == &instruction_->operands[1] ? "b3210 h10" : "b7654 h32";
    if (!std::ranges::contains(split(identity, ' '), operand.suffix))
      refuse(std::format("the operand selector .{} is not supported", operand.suffix));
  }
  std::string value;
  switch (operand.kind) {
    case register_name:
      if (is_predicate != (function_.registers[operand.index]->kind == ScalarType::Kind::predicate))
        refuse(std::format("a .{} register is used as .{}",
                           function_.registers[operand.index]->name, type.name));
      value = 'r' + std::to_string(operand.index);
      break;
    case integer:
    case float_bits:
    case double_bits: value = std::format("{:#x}ULL", convert_constant(operand, type)); break;
    case special_register: value = '(' + format_special_register(operand) + ')'; break;
    case function: value = format_symbol_address(operand); break;
    case variable: {
      const bool is_shared = module_.variables[operand.index].space == StateSpace::shared;
      value = std::format("({}{})", format_symbol_address(operand), is_shared ? "-base" : "");
      break;
    }
    default: refuse("an operand must be a register, a constant or a variable");
  }
  if (operand.value != 0 && (operand.kind == register_name || operand.kind == variable))
    value = std::format("({}+{:#x}ULL)", value, operand.value);
  return std::format("({}){}{}", format_type(type), operand.is_negated ? "!" : "", value);
}

std::string FunctionTranslator::format_address(const Operand& address,
                                               std::string_view space) const {
  if (address.kind != Operand::Kind::address || address.elements.size() != 1)
    refuse("it needs an address of the form [base+offset]");
  const Operand& base = address.elements[0];
  const std::string offset = address.value == 0 ? "" : std::format("+{:#x}ULL", address.value);
  if (base.kind == Operand::Kind::variable) return format_symbol_address(base) + offset;
  std::string value = format_source(base, *find_type("u64")) + offset;
  if (!space.starts_with("shared")) return value;
  // A shared::cta address is also a shared::cluster one, and nvcc writes .shared for both.
  return context_.has_clusters ? std::format("from_cluster_address(base,{})", value)
                               : std::format("base+(u32)({})", value);
}

std::string FunctionTranslator::format_assignment(const Operand& result, const ScalarType& type,
                                                  std::string_view value) const {
  if (result.kind == Operand::Kind::sink) return std::format("(void)({});", value);
  const bool has_full_mask =
      result.suffix.empty() || result.suffix == "b3210" || result.suffix == "h10";
  if (result.kind != Operand::Kind::register_name || result.is_negated || result.value != 0 ||
      !has_full_mask)
    refuse("its result must be a whole declared register");
  const ScalarType& declared = *function_.registers[result.index];
  if (declared.byte_count < type.byte_count ||
      (declared.kind == ScalarType::Kind::predicate) != (type.kind == ScalarType::Kind::predicate))
    refuse(std::format("a .{} register cannot hold a .{} result", declared.name, type.name));
  return std::format("r{}=({})({});", result.index, format_type(type), value);
}

std::string FunctionTranslator::format_origin(const Operand& operand) const {
  if (operand.kind == Operand::Kind::address) return format_origin(operand.elements[0]);
  const bool has_origin = context_.options.is_checked &&
                          operand.kind == Operand::Kind::register_name &&
                          analysis_.depends_on_load(operand.index);
  return has_origin ? 'o' + std::to_string(operand.index) : "";
}

std::string FunctionTranslator::format_origin_assignment(const Operand& result,
                                                         const std::string& origin) const {
  const std::string name = format_origin(result);
  return name.empty() ? "" : std::format("{}={};", name, origin.empty() ? "0" : origin);
}

std::string FunctionTranslator::format_use(const Operand& operand) const {
  const std::string origin = format_origin(operand);
  return origin.empty() ? "" : std::format("use_value({});", origin);
}

}  // namespace ring::ptx
