// The body of a function: scopes, labels, instructions and operands.
#include <format>
#include <utility>

#include "host/frontend/ptx/module_parser.hpp"

namespace ring::ptx {

void ModuleParser::parse_body() {
  function_.is_defined = true;
  label_count_ = 0;
  location_ = kNoIndex;
  latest_locations_.clear();
  lexer_.expect("{");
  for (unsigned depth = 1; depth > 0;) {
    if (lexer_.accept("{")) {
      lexer_.check_depth(++depth);
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
      --depth;
    } else {
      parse_statement();
    }
  }
  for (Instruction& instruction : function_.body) {
    for (Operand& operand : instruction.operands) resolve_name(operand, instruction.line);
  }
  for (auto& [label, targets] : function_.branch_targets) {
    for (Operand& target : targets) resolve_name(target, function_.line);
  }
}

/// Resolves a reference to a label that is defined later.
void ModuleParser::resolve_name(Operand& operand, std::uint32_t line) {
  for (Operand& element : operand.elements) resolve_name(element, line);
  if (operand.kind != Operand::Kind::name) return;
  for (std::uint32_t scope = operand.index; scope != kNoIndex; scope = scopes_[scope].parent) {
    const auto found = scopes_[scope].names.find(operand.name);
    if (found == scopes_[scope].names.end() || found->second.kind != Operand::Kind::label) continue;
    operand = found->second;
    return;
  }
  if (!operand.name.starts_with('%'))
    lexer_.fail_at(line, std::format("'{}' is not declared", operand.name));
  operand.kind = Operand::Kind::special_register;
}

void ModuleParser::parse_pragma() {
  do {
    const std::string text = lexer_.expect_string();
    constexpr std::string_view kPrefix = "used_bytes_mask ";
    if (text.starts_with(kPrefix))
      used_byte_mask_ = std::strtoul(text.c_str() + kPrefix.size(), nullptr, 0);
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

void ModuleParser::parse_label(std::string_view name) {
  const Operand label{.kind = Operand::Kind::label, .index = label_count_++};
  declare(name, label);
  if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return skip_to(";");
  if (lexer_.accept(".branchtargets")) {
    do function_.branch_targets[label.index].push_back(parse_name());
    while (lexer_.accept(","));
    return lexer_.expect(";");
  }
  function_.body.push_back(
      {.operands = {label}, .line = lexer_.peek().line, .location = location_});
}

void ModuleParser::parse_statement() {
  if (lexer_.accept(";")) return;
  if (lexer_.accept(".loc")) return parse_location();
  if (lexer_.accept(".reg")) return parse_registers();
  if (lexer_.accept(".pragma")) return parse_pragma();
  if (is_at_state_space()) return parse_variables(false);

  Instruction instruction{.line = lexer_.peek().line, .location = location_};
  if (lexer_.accept("@")) {
    const Operand& guard = instruction.guard.emplace(parse_operand(0));
    if (guard.kind != Operand::Kind::register_name ||
        function_.registers[guard.index]->kind != ScalarType::Kind::predicate)
      lexer_.fail_at(instruction.line, "a guard must be a declared predicate register");
  }
  const std::string_view word = lexer_.expect(Token::Kind::identifier, "an instruction or '}'");
  if (!instruction.guard && lexer_.accept(":")) return parse_label(word);
  instruction.opcode = word;
  while (lexer_.is_at(Token::Kind::directive))
    instruction.modifiers.emplace_back(lexer_.take().text.substr(1));
  if (!lexer_.is_at(";")) {
    do {
      Operand operand = parse_operand(0);
      if (lexer_.accept("|"))
        operand = {.kind = Operand::Kind::pair, .elements = {operand, parse_operand(1)}};
      instruction.operands.push_back(std::move(operand));
    } while (lexer_.accept(","));
  }
  lexer_.expect(";");
  instruction.used_byte_mask = std::exchange(used_byte_mask_, ~0U);
  function_.body.push_back(std::move(instruction));
}

Operand ModuleParser::parse_name() {
  const std::string_view name = lexer_.expect(Token::Kind::identifier, "a name");
  if (name == "_") return {Operand::Kind::sink};
  const Operand* entity = find_name(name, scope_);
  // A label of an inner scope may yet hide one of an outer scope.
  if (entity && entity->kind != Operand::Kind::label) return *entity;
  return {.kind = Operand::Kind::name, .index = scope_, .name = std::string(name)};
}

Operand ModuleParser::parse_operand(unsigned depth) {
  lexer_.check_depth(depth);
  const auto parse_elements = [&](Operand::Kind kind, std::string_view terminator) {
    Operand group{kind};
    if (kind == Operand::Kind::list && lexer_.accept(terminator)) return group;
    do group.elements.push_back(parse_operand(depth + 1));
    while (lexer_.accept(","));
    lexer_.expect(terminator);
    return group;
  };
  if (lexer_.accept("{")) return parse_elements(Operand::Kind::vector, "}");
  if (lexer_.accept("[")) {
    Operand address = parse_elements(Operand::Kind::address, "]");
    address.value = std::exchange(address.elements[0].value, 0);
    return address;
  }
  if (lexer_.is_at("(")) {
    Lexer lookahead = lexer_;
    lookahead.take();
    if (lookahead.is_at(Token::Kind::identifier) || lookahead.is_at(")")) {
      lexer_.take();
      return parse_elements(Operand::Kind::list, ")");
    }
  }
  if (lexer_.accept("!")) {
    Operand operand = parse_operand(depth + 1);
    operand.is_negated = !operand.is_negated;
    return operand;
  }
  if (!lexer_.is_at(Token::Kind::identifier) || lexer_.is_at("WARP_SZ"))
    return lexer_.parse_constant();

  Operand operand = parse_name();
  if (lexer_.is_at(Token::Kind::directive)) operand.suffix = lexer_.take().text.substr(1);
  if (lexer_.is_at("+") || lexer_.is_at("-")) operand.value = lexer_.parse_constant().value;
  return operand;
}

}  // namespace ring::ptx
