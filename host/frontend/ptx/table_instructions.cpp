// Turns a row of the instruction tables into C++.
#include <array>
#include <format>
#include <ranges>

#include "host/frontend/ptx/function_translator.hpp"
#include "host/system/text.hpp"

namespace ring::ptx {
namespace {

const Operand kSink{Operand::Kind::sink};

const ScalarType& get_element_type(const ScalarType& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every type is a row of the table.
  return type.element.empty() ? type : *find_type(type.element);
}

/// The type of one half of an operand of an instruction on packed pairs.
const ScalarType& get_half_type(const ScalarType& type) {
  return type.element.empty() && type.byte_count == 4 ? *find_type("u16") : get_element_type(type);
}

std::string format_type_argument(const ScalarType& type) {
  return type.kind == ScalarType::Kind::floating ? std::string(type.name) : format_type(type);
}

std::string format_modifier_flags(const Match& match) {
  std::string flags = "0";
  for (const std::string_view name :
       split("rz rm rp rni rzi rmi rpi rna ftz sat relu satfinite NaN xorsign", ' '))
    if (match.has(name)) flags += std::format("|k_{}", name);
  return flags;
}

std::string fold_origins(std::string_view function, const std::vector<std::string>& origins) {
  std::string folded;
  for (const std::string& origin : origins)
    folded = folded.empty() ? origin : std::format("{}({},{})", function, folded, origin);
  return folded;
}

/// cuda::memcpy_async has no proxy fence, and its documented use needs none from the caller.
bool is_library_copy(std::span<const StackFrame> stack) {
  return std::ranges::any_of(stack, [](const StackFrame& frame) {
    return frame.origin != StackFrame::Origin::user && frame.function.contains("12memcpy_async");
  });
}

/// Keeps the compiler from computing an operand after the rounding mode has changed.
std::string format_rounding_barrier(const Match& match, std::span<const Operand> operands) {
  std::string code;
  if (!match.has("rz") && !match.has("rm") && !match.has("rp")) return code;
  for (const Operand& operand : operands)
    if (operand.kind == Operand::Kind::register_name)
      code += std::format("__asm__ __volatile__(\"\":\"+r\"(r{}));", operand.index);
  return code;
}

bool is_syncthreads(const Instruction& instruction) {
  const std::size_t first = instruction.has_modifier("red") ? 1 : 0;
  return instruction.opcode.starts_with("bar") && instruction.operands.size() == 2 * first + 1 &&
         instruction.operands[first].kind == Operand::Kind::integer &&
         instruction.operands[first].value == 0;
}

}  // namespace

std::string FunctionTranslator::translate_from_table(Instruction instruction) {
  std::vector<Operand>& operands = instruction.operands;
  if (instruction.opcode == "red") {
    instruction.opcode = "atom";
    operands.insert(operands.begin(), kSink);
  }
  const bool has_vector = std::ranges::contains(operands, Operand::Kind::vector, &Operand::kind);
  if (has_vector && instruction.opcode == "atom") return translate_vector_atomic(instruction);
  if (has_vector && instruction.opcode == "mov") return translate_vector_move();
  if (instruction.has_modifier("L2::cache_hint") && !operands.empty()) operands.pop_back();
  if (!operands.empty() && operands[0].kind == Operand::Kind::pair) {
    const std::vector<Operand> results = std::move(operands[0].elements);
    operands.erase(operands.begin());
    operands.insert(operands.begin(), results.begin(), results.end());
  } else if (!operands.empty() &&
             (instruction.opcode == "shfl" ||
              (instruction.opcode == "match" && instruction.has_modifier("all")))) {
    operands.insert(operands.begin() + 1, kSink);
  }

  std::vector<std::string_view> patterns;
  bool has_match = false;
  for (const Form* form : get_forms(instruction.opcode)) {
    patterns.push_back(form->pattern);
    const std::optional<Match> match = match_pattern(form->pattern, instruction);
    if (!match) continue;
    has_match = true;
    if (const auto typed = bind_operands(*form, *match, instruction)) {
      context_.is_stateful |= form->flow == Flow::stateful && !is_syncthreads(instruction);
      return format_origin_flow(*form, *typed) + format_rounding_barrier(*match, operands) +
             format_row(*form, *match, *typed);
    }
  }
  refuse(has_match
             ? std::format("no form of it takes these {} operands", instruction_->operands.size())
             : explain_mismatch(instruction, patterns));
}

std::string FunctionTranslator::translate_vector_atomic(Instruction instruction) {
  const std::vector<Operand> operands = instruction.operands;
  const std::size_t count = operands.size() < 3 ? 0 : operands[2].elements.size();
  const auto type =
      std::ranges::find_if(instruction.modifiers, [](auto& name) { return find_type(name); });
  if (count < 2 || type == instruction.modifiers.end() ||
      (operands[0].kind != Operand::Kind::sink && operands[0].elements.size() != count))
    refuse("its result and its operand must be vectors of the same length");
  const unsigned element_bytes = find_type(*type)->byte_count;
  if (std::erase(instruction.modifiers, std::format("v{}", count)) != 1)
    refuse(std::format("a vector of {0} elements needs the modifier .v{0}", count));
  std::string code = std::format("check_alignment({},{},true);",
                                 format_address(operands[1], "global"), count * element_bytes);
  for (std::size_t i = 0; i < count; ++i) {
    instruction.operands[0] = operands[0].elements.empty() ? kSink : operands[0].elements[i];
    instruction.operands[1].value = operands[1].value + i * element_bytes;
    instruction.operands[2] = operands[2].elements[i];
    code += translate_from_table(instruction);
  }
  return code;
}

/// mov that packs a vector into a register, or unpacks one.
std::string FunctionTranslator::translate_vector_move() {
  constexpr std::string_view kPattern = "mov b16|b32|b64|b128";
  const std::optional<Match> match = match_pattern(kPattern, *instruction_);
  if (!match) refuse(explain_mismatch(*instruction_, {&kPattern, 1}));
  const std::vector<Operand>& operands = instruction_->operands;
  if (operands.size() != 2) refuse("it takes 2 operands");
  const ScalarType& whole = *match->types[0];
  const bool unpacks = operands[0].kind == Operand::Kind::vector;
  const std::vector<Operand>& elements = operands[unpacks ? 0 : 1].elements;
  const std::size_t width = 8 * whole.byte_count / elements.size();
  const ScalarType* part = find_type(std::format("b{}", width));
  if (!part || width * elements.size() != 8 * whole.byte_count)
    refuse(std::format("{} elements do not make a .{}", elements.size(), whole.name));

  std::string code;
  std::vector<std::string> terms, origins;
  for (const auto& [index, element] : std::views::enumerate(elements)) {
    if (unpacks) {
      code += format_origin_assignment(element, format_origin(operands[1])) +
              format_assignment(element, *part, std::format("whole>>{}", index * width));
    } else {
      terms.push_back(std::format("({}){}<<{}", format_type(whole), format_source(element, *part),
                                  index * width));
      origins.push_back(format_origin(element).empty() ? "0" : format_origin(element));
    }
  }
  if (unpacks)
    return std::format("{{const auto whole={};{}}}", format_source(operands[1], whole), code);
  return format_origin_assignment(operands[0], fold_origins("merge_origins", origins)) +
         format_assignment(operands[0], whole, join(terms, "|"));
}

auto FunctionTranslator::bind_operands(const Form& form, const Match& match,
                                       const Instruction& instruction) const
    -> std::optional<std::vector<TypedOperand>> {
  const std::vector<std::string_view> codes = split(form.operands, ' ');
  if (codes.size() != instruction.operands.size()) return std::nullopt;
  std::vector<TypedOperand> operands;
  for (auto [code, operand] : std::views::zip(codes, instruction.operands)) {
    TypedOperand typed{.operand = &operand, .is_result = code.starts_with('=')};
    const std::string_view name = code.substr(typed.is_result ? 1 : 0);
    if (name == "A" || name == "B") {
      const std::size_t index = name[0] - 'A';
      if (index < match.spaces.size()) typed.space = match.spaces[index];
    } else if (name == "W") {
      typed.type =
          find_type(std::format("{}{}", match.types[0]->name[0], 16 * match.types[0]->byte_count));
    } else {
      typed.type = name.size() == 1 ? match.types[name[0] - 'T'] : find_type(name);
    }
    // Two rows may differ only in whether an operand is a predicate.
    if (typed.type && !typed.is_result && typed.type->kind == ScalarType::Kind::predicate) {
      const bool is_other_register = operand.kind == Operand::Kind::register_name &&
                                     function_.registers[operand.index] != typed.type;
      if (is_other_register ||
          (operand.kind == Operand::Kind::integer && instruction.opcode == "cp"))
        return std::nullopt;
    }
    operands.push_back(typed);
  }
  return operands;
}

std::string FunctionTranslator::format_origin_flow(const Form& form,
                                                   std::span<const TypedOperand> operands) const {
  std::vector<std::string> values, origins, present;
  std::string code;
  for (const TypedOperand& typed : operands) {
    if (typed.is_result) continue;
    const std::string origin = format_origin(*typed.operand);
    const bool is_used = form.flow >= Flow::use || (form.flow == Flow::shuffle && !origins.empty());
    if (is_used) code += format_use(*typed.operand);
    if (!origin.empty() && !is_used) present.push_back(origin);
    origins.push_back(origin.empty() ? "0" : origin);
    values.push_back(typed.type ? format_source(*typed.operand, *typed.type) : "");
  }
  if (form.flow == Flow::shuffle) return std::format("{}origin={};", code, origins[0]);

  std::string origin = fold_origins("join_origins", present);
  if (present.empty()) {
  } else if (form.flow == Flow::merge) {
    origin = fold_origins("merge_origins", origins);
  } else if (form.flow == Flow::select) {
    origin =
        std::format("join_origins({}?{}:{},{})", values[2], origins[0], origins[1], origins[2]);
  } else if (form.flow == Flow::conjunction || form.flow == Flow::disjunction) {
    origin = std::format("conjoin_origins({0}{1},{2},{0}{3},{4})",
                         form.flow == Flow::disjunction ? "!" : "", values[0], origins[0],
                         values[1], origins[1]);
  }
  for (const TypedOperand& typed : operands)
    if (typed.is_result) code += format_origin_assignment(*typed.operand, origin);
  return code;
}

std::string FunctionTranslator::format_row(const Form& form, const Match& match,
                                           std::span<const TypedOperand> operands) const {
  const std::size_t result_count = std::ranges::count(operands, true, &TypedOperand::is_result);
  if (result_count == 0) return expand_code(form.code, match, operands, -1) + ';';

  std::vector<std::string> values;
  if (match.types.empty() || match.types.back()->element.empty() || form.code.contains("$Q")) {
    for (const std::string_view code : split(form.code, result_count == 1 ? '\n' : ';'))
      values.push_back(expand_code(code, match, operands, -1));
  } else {
    values = {expand_code(form.code, match, operands, 0),
              expand_code(form.code, match, operands, 1)};
    if (result_count == 1) {
      values = {std::format("pack_pair<{}>({})", format_type(get_half_type(*operands[0].type)),
                            join(values, ","))};
    }
  }
  const auto assign = [&](std::size_t index, std::string_view value) {
    return format_assignment(*operands[index].operand, *operands[index].type, value);
  };
  if (result_count == 1) return assign(0, values[0]);
  const std::string origins = form.flow != Flow::shuffle
                                  ? ""
                                  : format_origin_assignment(*operands[0].operand, "origin") +
                                        format_origin_assignment(*operands[1].operand, "");
  return std::format("{{const auto first={};{}{}{}}}", values[0], assign(1, values[1]),
                     assign(0, "first"), origins);
}

/// `element` selects one half of each packed operand, or is negative.
std::string FunctionTranslator::expand_code(std::string_view code, const Match& match,
                                            std::span<const TypedOperand> operands,
                                            int element) const {
  const auto get_type = [&](const ScalarType& type) -> const ScalarType& {
    return element < 0 ? get_element_type(type) : get_half_type(type);
  };
  const auto format_operand = [&](const TypedOperand& typed) {
    if (!typed.type) return '(' + format_address(*typed.operand, typed.space) + ')';
    const std::string value = format_source(*typed.operand, *typed.type);
    if (element < 0 || typed.type->element.empty()) return '(' + value + ')';
    return std::format("(({})({}>>{}))", format_type(get_type(*typed.type)), value,
                       4 * typed.type->byte_count * element);
  };
  const std::string& opcode = instruction_->opcode;
  std::string text;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i] != '$' && code[i] != '#') {
      text += code[i];
      continue;
    }
    const bool decodes = code[i] == '#';
    const char key = code[++i];
    if (key >= '0' && key <= '9') {
      const TypedOperand& typed = operands[key - '0'];
      if (decodes)
        text +=
            std::format("decode<{},{}>", get_type(*typed.type).name, format_modifier_flags(match));
      text += format_operand(typed);
      continue;
    }
    switch (key) {
      case 'T':
      case 'U':
      case 'V': text += format_type_argument(get_type(*match.types[key - 'T'])); break;
      case 'E':
        text += std::format("encode<{},{}>", get_type(*match.types[0]).name,
                            format_modifier_flags(match));
        break;
      case 'M': text += format_modifier_flags(match); break;
      case 'O': text += format_order(match); break;
      case 'S': text += format_scope(match); break;
      case 'Q': text += format_mode(match, match.types[0]->byte_count); break;
      case 'K':
        text += is_library_copy(context_.source_map.get_stack(position_)) ? "false" : "true";
        break;
      case 'z': text += opcode.substr(0, opcode.find_first_of("24")); break;
      case 'N': text += opcode.back(); break;
      case 'L': {
        // Lanes converge at one instruction, but a barrier is the same for a whole source call.
        const auto [where, column] = context_.source_map.locate(position_);
        text += std::format("abi::BarrierLocation{{{},{},{}}}", format_string_literal(where.file),
                            where.line, opcode == "activemask" ? position_.line : column);
        break;
      }
      case '?': {
        const std::size_t end = code.find('?', i + 1);
        text += match.has(code.substr(i + 1, end - i - 1)) ? "true" : "false";
        i = end;
        break;
      }
      default: text += match.groups[key - 'a'];
    }
  }
  return text;
}

}  // namespace ring::ptx
