// ld, ldu and st.
#include <array>
#include <format>
#include <ranges>

#include "host/frontend/ptx/function_translator.hpp"

namespace ring::ptx {
namespace {

// Cache operators and eviction priorities are hints. They do not make an access strong.
constexpr auto kAccessPatterns = std::to_array<std::string_view>({
    "ld|ldu DATA v2|v4|v8? SPACE|PARAM|local|const? weak? ca|cg|cs|lu|cv? nc? EVICT? EVICT2? HINT? "
    "PREFETCH?",
    "st DATA v2|v4|v8? SPACE|PARAM|local? weak? wb|cg|cs|wt? EVICT? EVICT2? HINT?",
    "ld|st DATA v2|v4|v8? SPACE|local? volatile sys? PREFETCH?",
    "ld DATA v2|v4|v8? SPACE? relaxed|acquire SCOPE mmio? EVICT? EVICT2? HINT? PREFETCH?",
    "st DATA v2|v4|v8? SPACE? relaxed|release SCOPE mmio? EVICT? EVICT2? HINT?",
});

std::string format_element(const ScalarType& type, std::size_t index) {
  return std::format("(({}*)a)[{}]", format_type(type), index);
}

bool is_in_cooperative_groups(std::span<const StackFrame> stack) {
  return !stack.empty() && stack[0].origin != StackFrame::Origin::user &&
         stack[0].where.file.contains("/cooperative_groups");
}

}  // namespace

std::string FunctionTranslator::translate_access() {
  std::optional<Match> match;
  for (const std::string_view pattern : kAccessPatterns)
    if (!match) match = match_pattern(pattern, *instruction_);
  if (!match) refuse(explain_mismatch(*instruction_, kAccessPatterns));
  const std::vector<Operand>& operands = instruction_->operands;
  const std::size_t operand_count = match->has("L2::cache_hint") ? 3 : 2;
  if (operands.size() != operand_count) refuse(std::format("it takes {} operands", operand_count));

  Access access{*match, match->types[0], match->groups[2]};
  access.is_store = instruction_->opcode == "st";
  access.address = &operands[access.is_store ? 0 : 1];
  const Operand& data = operands[access.is_store ? 1 : 0];
  for (const Operand& element : data.elements) access.values.push_back(&element);
  if (data.kind != Operand::Kind::vector) access.values = {&data};
  const std::size_t count = match->groups[1].empty() ? 1 : match->groups[1][1] - '0';
  if (access.values.size() != count)
    refuse(std::format("it needs {} values, but has {}", count, access.values.size()));

  const std::string address = format_address(*access.address, access.space);
  const std::string code = std::format("{}a={};", format_use(*access.address), address);
  if (access.space.starts_with("param")) return code + translate_parameter_access(access);
  const bool is_strong =
      access.space != "local" && (match->has("volatile") || match->has("relaxed") ||
                                  match->has("acquire") || match->has("release"));
  return code + (is_strong ? translate_strong_access(access) : translate_plain_access(access));
}

std::string FunctionTranslator::translate_parameter_access(const Access& access) const {
  std::string origin;
  if (const Operand& base = access.address->elements[0]; base.kind == Operand::Kind::variable) {
    const Variable& variable = module_.variables[base.index];
    const std::uint64_t offset = access.address->value;
    const std::size_t byte_count = access.values.size() * access.type->byte_count;
    if (variable.space != StateSpace::parameter || offset > variable.byte_count ||
        offset + byte_count > (variable.is_array ? variable.byte_count : 8)) {
      refuse(std::format("{} bytes at offset {} are not within a .param variable '{}'", byte_count,
                         static_cast<std::int64_t>(offset), variable.name));
    }
    const bool is_argument =
        function_.is_kernel && std::ranges::contains(function_.parameters, base.index);
    if (!variable.is_array && !is_argument) origin = format_variable_name(base.index) + ".origin";
  }
  std::string code;
  for (const auto& [index, value] : std::views::enumerate(access.values)) {
    const std::string element = format_element(*access.type, index);
    if (!access.is_store) {
      code += format_origin_assignment(*value, origin) +
              format_assignment(*value, *access.type, element);
      continue;
    }
    code += std::format("{}={};", element, format_source(*value, *access.type));
    const std::string source = format_origin(*value);
    if (!origin.empty()) {
      code += std::format("{}={};", origin, source.empty() ? "0" : source);
    } else if (!source.empty()) {
      code += std::format("use_value(get_race_origin({}));", source);
    }
  }
  return code;
}

/// The calls of the checkers for one element of a plain access.
std::string FunctionTranslator::format_check(const Access& access, std::size_t element) const {
  const Operand& value = *access.values[element];
  const std::size_t index = instruction_ - function_.body.data();
  const unsigned element_bytes = access.type->byte_count, bytes = std::min(element_bytes, 8U);
  const std::string origin = format_origin(value);
  std::string code, read_origin;
  for (std::size_t offset = element * element_bytes; offset < (element + 1) * element_bytes;
       offset += bytes) {
    if (access.is_store) {
      code += std::format("ringsim_write{}(a+{});", bytes, offset);
      if (origin.empty()) continue;
      const bool is_aggregate_copy = analysis_.holds_loaded_bits(value.index) &&
                                     (analysis_.is_part_of_aggregate(index) || is_library_code());
      code += std::format("if(__builtin_expect({0},0))ringsim_store_value({0},a+{1},{2},{3});",
                          origin, offset, bytes, is_aggregate_copy);
      continue;
    }
    // Of a widened load, only the bytes that the source reads are accesses.
    const unsigned all = (1U << bytes) - 1;
    const unsigned used = offset < 32 ? instruction_->used_byte_mask >> offset & all : all;
    const bool is_dead = access.values.size() > 1 && (value.kind != Operand::Kind::register_name ||
                                                      !analysis_.is_read(value.index));
    const unsigned step = used == all ? bytes : 1;
    for (unsigned byte = 0; byte < bytes && !is_dead; byte += step) {
      if ((used >> byte & 1) == 0) continue;
      if (access.match.has("nc"))
        code += std::format("ringsim_check_read_only(to_pointer(a+{}),{});", offset + byte, step);
      const std::string call =
          access.space != "const" && analysis_.may_be_speculative(index)
              ? std::format("ringsim_read_speculatively(a+{},{})", offset + byte, step)
              : std::format("ringsim_read{}(a+{})", step, offset + byte);
      read_origin =
          read_origin.empty() ? call : std::format("merge_origins({},{})", read_origin, call);
    }
  }
  if (access.is_store) return code;
  return code + (origin.empty() ? read_origin + ';' : format_origin_assignment(value, read_origin));
}

bool FunctionTranslator::is_library_code() const {
  const std::vector<StackFrame> stack = context_.source_map.get_stack(position_);
  return stack.empty() || stack[0].origin != StackFrame::Origin::user;
}

std::string FunctionTranslator::translate_plain_access(const Access& access) const {
  const bool is_checked = context_.options.is_checked, is_local = access.space == "local";
  const std::size_t byte_count = access.values.size() * access.type->byte_count;
  std::string code;
  if (is_checked &&
      (byte_count > std::min(access.type->byte_count, 8U) || (is_local && byte_count > 1)))
    code = std::format("check_alignment(a,{},{});", byte_count, access.is_store);
  // A function may get the address of its caller's local memory, but a kernel has only its own.
  auto frames = locals_ | std::views::filter([&](std::uint32_t index) {
                  return module_.variables[index].space == StateSpace::local;
                });
  if (is_checked && is_local && function_.is_kernel && std::ranges::distance(frames) == 1) {
    code += std::format("check_local(a-(u64)&{0},{1},sizeof {0},{2});",
                        format_variable_name(frames.front()), byte_count, access.is_store);
  }
  const std::vector<StackFrame> stack = context_.source_map.get_stack(position_);
  for (const auto& [index, value] : std::views::enumerate(access.values)) {
    if (value->kind == Operand::Kind::sink) continue;
    if (is_checked && !is_local) {
      code += is_in_cooperative_groups(stack)
                  ? std::format("if(is_tile_scratch(a)){{{}}}else{{{}}}",
                                access.is_store ? "" : format_origin_assignment(*value, ""),
                                format_check(access, index))
                  : format_check(access, index);
    } else if (!access.is_store) {
      code += format_origin_assignment(*value, "");
    } else if (const std::string origin = format_origin(*value); !origin.empty()) {
      code += std::format("use_value(get_race_origin({}));", origin);
    }
    const std::string element = format_element(*access.type, index);
    code += access.is_store ? std::format("{}={};", element, format_source(*value, *access.type))
                            : format_assignment(*value, *access.type, element);
  }
  return code;
}

std::string FunctionTranslator::translate_strong_access(const Access& access) const {
  const ScalarType& type = *access.type;
  const std::size_t byte_count = access.values.size() * type.byte_count;
  if (byte_count > 16)
    refuse(std::format("it has {} bytes, and the limit for a strong access is 16", byte_count));
  const unsigned word_bytes = std::min(type.byte_count, 8U);
  const std::size_t word_count = byte_count / word_bytes;
  const std::string mode = format_mode(access.match, word_bytes);
  // Cooperative groups rely on a warp's loads from shared memory not being stale, as a vector's are
  // not.
  const bool is_scalar =
      word_count == 1 &&
      (access.is_store || !is_in_cooperative_groups(context_.source_map.get_stack(position_)));

  std::string words, code;
  for (const auto& [index, value] : std::views::enumerate(access.values)) {
    if (access.is_store) {
      const std::string source = format_source(*value, type), origin = format_origin(*value);
      if (!origin.empty()) code += std::format("use_value(get_race_origin({}));", origin);
      words += std::format("(u{}){},", 8 * word_bytes, source);
      if (type.byte_count == 16) words += std::format("(u64)({}>>64)", source);
    } else {
      const std::string word = is_scalar ? std::format("ringsim_load(to_pointer(a),{})", mode)
                               : type.byte_count == 16 ? "(u128)words[1]<<64|words[0]"
                                                       : std::format("words[{}]", index);
      code += format_origin_assignment(*value, "") + format_assignment(*value, type, word);
    }
  }
  if (is_scalar)
    return access.is_store ? std::format("{}ringsim_store(to_pointer(a),{}{});", code, words, mode)
                           : code;
  return std::format(
      "{{check_alignment(a,{},{});u64 words[{}]={{{}}};ringsim_{}_vector(a,words,{},{});{}}}",
      byte_count, access.is_store, word_count, words, access.is_store ? "store" : "load",
      word_count, mode, code);
}

}  // namespace ring::ptx
