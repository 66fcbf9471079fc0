#include "host/frontend/ptx/parser.hpp"

#include <format>
#include <utility>

#include "host/frontend/ptx/module_parser.hpp"

namespace ring::ptx {

Module parse_module(std::string_view text, const std::string& path) {
  return ModuleParser(text, path).parse();
}

Module ModuleParser::parse() {
  lexer_.expect(".version");
  lexer_.expect(Token::Kind::number, "a version number");
  while (!lexer_.is_at(Token::Kind::end)) parse_top_level();

  const std::string& strings = module_.sections[".debug_str"];
  for (Location& location : module_.locations) {
    const auto offset = string_offsets_.find(location.function);
    if (offset != string_offsets_.end()) location.function = strings.c_str() + offset->second;
  }
  return std::move(module_);
}

void ModuleParser::skip_to(std::string_view terminator) {
  while (!lexer_.is_at(Token::Kind::end) && !lexer_.is_at(terminator)) lexer_.take();
  lexer_.expect(terminator);
}

void ModuleParser::parse_top_level() {
  if (lexer_.accept(".target")) {
    do {
      if (lexer_.is_at("map_f64_to_f32")) lexer_.fail("map_f64_to_f32 is not supported");
      lexer_.expect(Token::Kind::identifier, "a target");
    } while (lexer_.accept(","));
    return;
  }
  if (lexer_.accept(".address_size")) {
    if (!lexer_.accept("64")) lexer_.fail_expecting("the address size 64");
    return;
  }
  if (lexer_.accept(".file")) return parse_file();
  if (lexer_.accept(".section")) return parse_section();
  if (lexer_.accept(".pragma")) return parse_pragma();
  if (lexer_.accept(".alias")) {
    const Operand alias = parse_name();
    lexer_.expect(",");
    const Operand target = parse_name();
    if (alias.kind != Operand::Kind::function || target.kind != Operand::Kind::function)
      lexer_.fail(".alias needs two declared functions");
    Function copy = module_.functions[target.index];
    copy.name = module_.functions[alias.index].name;
    module_.functions[alias.index] = std::move(copy);
    return lexer_.expect(";");
  }

  const bool is_extern = lexer_.accept(".extern");
  while (lexer_.accept(".visible") || lexer_.accept(".weak") || lexer_.accept(".common")) {
  }
  if (lexer_.is_at(".entry") || lexer_.is_at(".func"))
    return parse_function(lexer_.take().text == ".entry");
  if (!is_at_state_space() || lexer_.is_at(".param") || lexer_.is_at(".local"))
    lexer_.fail_expecting("a function, a variable or a module directive");
  parse_variables(is_extern);
}

void ModuleParser::parse_file() {
  const auto index = static_cast<std::uint32_t>(lexer_.expect_integer("a file index"));
  module_.files[index] = lexer_.expect_string();
  while (lexer_.accept(",")) lexer_.expect_integer("a timestamp or file size", ~0ULL);
}

std::vector<std::uint32_t> ModuleParser::parse_parameters() {
  std::vector<std::uint32_t> parameters;
  if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
  do {
    if (!lexer_.is_at(".param")) lexer_.fail_expecting("a .param declaration");
    parameters.push_back(parse_declarator(parse_variable_type()));
  } while (lexer_.accept(","));
  lexer_.expect(")");
  return parameters;
}

void ModuleParser::parse_function(bool is_kernel) {
  function_ = {.is_kernel = is_kernel, .line = lexer_.peek().line};
  scopes_.push_back({.parent = 0});
  scope_ = 1;
  if (lexer_.accept(".attribute")) skip_to(")");
  if (!is_kernel) function_.results = parse_parameters();
  const std::string_view name = lexer_.expect(Token::Kind::identifier, "a function name");
  function_.name = name;
  function_.parameters = parse_parameters();
  while (lexer_.is_at(Token::Kind::directive)) {
    if (lexer_.accept(".pragma")) {
      parse_pragma();
      continue;
    }
    auto& values = function_.directives[std::string(lexer_.take().text.substr(1))];
    if (!lexer_.is_at(Token::Kind::number)) continue;
    do values.push_back(lexer_.expect_integer("a directive's value", 1 << 20));
    while (lexer_.accept(","));
  }

  const auto index = static_cast<std::uint32_t>(module_.functions.size());
  const auto [entry, is_new] =
      scopes_[0].names.try_emplace(name, Operand{.kind = Operand::Kind::function, .index = index});
  const Operand entity = entry->second;
  if (is_new) module_.functions.push_back(function_);
  if (entity.kind != Operand::Kind::function)
    lexer_.fail(std::format("'{}' is already declared as a variable", name));
  if (!lexer_.accept(";")) {
    if (module_.functions[entity.index].is_defined)
      lexer_.fail(std::format("the function '{}' is defined twice", name));
    parse_body();
    module_.functions[entity.index] = std::move(function_);
  }
  scopes_.resize(1);
  scope_ = 0;
}

void ModuleParser::parse_location() {
  const auto parse_position = [&] {
    const auto file = static_cast<std::uint32_t>(lexer_.expect_integer("a file index"));
    const auto line = static_cast<std::uint32_t>(lexer_.expect_integer("a line number", 1 << 30));
    return std::tuple(file, line, static_cast<std::uint32_t>(lexer_.expect_integer("a column")));
  };
  const auto position = parse_position();
  Location location;
  std::tie(location.file, location.line, location.column) = position;
  if (lexer_.accept(",")) {
    lexer_.expect("function_name");
    location.function = lexer_.take().text;
    if (lexer_.accept("+")) lexer_.expect_integer("an offset");
    lexer_.expect(",");
    lexer_.expect("inlined_at");
    const auto call = parse_position();
    const auto [latest, is_new] = latest_locations_.try_emplace(call, module_.locations.size());
    if (is_new) module_.locations.push_back({get<0>(call), get<1>(call), get<2>(call)});
    location.caller = latest->second;
  }
  const auto index = static_cast<std::uint32_t>(module_.locations.size());
  latest_locations_[position] = index;
  // Line 0 marks an instruction that the optimizer merged from several lines.
  if (location.line != 0 || location.caller != kNoIndex) location_ = index;
  if (function_.location == kNoIndex) function_.location = location_;
  module_.locations.push_back(std::move(location));
}

void ModuleParser::parse_section() {
  const std::string_view name = lexer_.expect(Token::Kind::directive, "a section name");
  std::string& bytes = module_.sections[std::string(name)];
  lexer_.expect("{");
  while (!lexer_.accept("}")) {
    if (lexer_.is_at(Token::Kind::identifier)) {
      const std::string_view label = lexer_.take().text;
      if (name == ".debug_str") string_offsets_[label] = bytes.size();
      lexer_.expect(":");
      continue;
    }
    const ScalarType* type =
        lexer_.is_at(Token::Kind::directive) ? find_type(lexer_.peek().text.substr(1)) : nullptr;
    if (!type || type->byte_count > 8) lexer_.fail_expecting("section data or '}'");
    lexer_.take();
    do {
      std::uint64_t value = 0;
      if (lexer_.is_at(Token::Kind::identifier) || lexer_.is_at(Token::Kind::directive)) {
        lexer_.take();
        if (lexer_.accept("-")) lexer_.take();
        if (lexer_.accept("+")) value = lexer_.parse_constant().value;
      } else {
        value = lexer_.parse_constant().value;
      }
      bytes.append(reinterpret_cast<const char*>(&value), type->byte_count);
    } while (lexer_.accept(","));
  }
}

}  // namespace ring::ptx
