// Types, variables, registers and their scopes.
#include <array>
#include <bit>
#include <charconv>
#include <format>
#include <utility>

#include "host/frontend/ptx/module_parser.hpp"
#include "host/frontend/ptx/parser.hpp"

namespace ring::ptx {
namespace {

constexpr std::size_t kMaxVariableBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxAlignment = 1 << 16;

constexpr auto kStateSpaces = std::to_array<std::pair<std::string_view, StateSpace>>({
    {".global", StateSpace::global},
    {".const", StateSpace::constant},
    {".shared", StateSpace::shared},
    {".local", StateSpace::local},
    {".param", StateSpace::parameter},
});

const auto* find_state_space(std::string_view name) {
  return std::ranges::find(kStateSpaces, name, [](const auto& entry) { return entry.first; });
}

}  // namespace

const ScalarType* find_type(std::string_view name) {
  using enum ScalarType::Kind;
  // clang-format off
  static constexpr auto kTypes = std::to_array<ScalarType>({
      {"b32", bits, 4}, {"b64", bits, 8}, {"b8", bits, 1}, {"b16", bits, 2}, {"b128", bits, 16},
      {"u32", unsigned_integer, 4}, {"u64", unsigned_integer, 8},
      {"u8", unsigned_integer, 1}, {"u16", unsigned_integer, 2},
      {"s32", signed_integer, 4}, {"s64", signed_integer, 8},
      {"s8", signed_integer, 1}, {"s16", signed_integer, 2},
      {"pred", predicate, 1},
      {"f32", floating, 4}, {"f64", floating, 8}, {"f16", floating, 2}, {"bf16", floating, 2},
      {"tf32", floating, 4}, {"e4m3", floating, 1}, {"e5m2", floating, 1},
      {"u16x2", unsigned_integer, 4, "u16"}, {"s16x2", signed_integer, 4, "s16"},
      {"f16x2", floating, 4, "f16"}, {"bf16x2", floating, 4, "bf16"}, {"f32x2", floating, 8, "f32"},
      {"e4m3x2", floating, 2, "e4m3"}, {"e5m2x2", floating, 2, "e5m2"},
  });
  // clang-format on
  const auto* found = std::ranges::find(kTypes, name, &ScalarType::name);
  return found == kTypes.end() ? nullptr : found;
}

std::uint64_t convert_constant(const Operand& constant, const ScalarType& type) {
  using enum Operand::Kind;
  const bool is_float = type.name == "f32";
  if ((!is_float && type.name != "f64") || constant.kind == (is_float ? float_bits : double_bits))
    return constant.value;
  const double value =
      constant.kind == integer      ? static_cast<double>(static_cast<std::int64_t>(constant.value))
      : constant.kind == float_bits ? std::bit_cast<float>(static_cast<unsigned>(constant.value))
                                    : std::bit_cast<double>(constant.value);
  return is_float ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                  : std::bit_cast<std::uint64_t>(value);
}

bool ModuleParser::is_at_state_space() const {
  return find_state_space(lexer_.peek().text) != kStateSpaces.end();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): `entity` is moved.
void ModuleParser::declare(std::string_view name, Operand entity) {
  if (!scopes_[scope_].names.try_emplace(name, std::move(entity)).second)
    lexer_.fail(std::format("'{}' is declared twice in one scope", name));
}

Operand ModuleParser::add_register(const ScalarType* type) {
  function_.registers.push_back(type);
  return {.kind = Operand::Kind::register_name,
          .index = static_cast<std::uint32_t>(function_.registers.size() - 1)};
}

const Operand* ModuleParser::find_name(std::string_view name, std::uint32_t scope) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  std::uint64_t number = ~0ULL;
  std::from_chars(name.begin() + digits, name.end(), number);
  for (; scope != kNoIndex; scope = scopes_[scope].parent) {
    auto& [parent, names, ranges] = scopes_[scope];
    if (const auto found = names.find(name); found != names.end()) return &found->second;
    const auto range = ranges.find(name.substr(0, digits));
    if (range != ranges.end() && number < range->second.count)
      return &(names[name] = add_register(range->second.type));
  }
  return nullptr;
}

void ModuleParser::parse_registers() {
  const ScalarType* type =
      lexer_.is_at(Token::Kind::directive) ? find_type(lexer_.peek().text.substr(1)) : nullptr;
  if (!type) lexer_.fail_expecting("a scalar register type");
  lexer_.take();
  do {
    const std::string_view name = lexer_.expect(Token::Kind::identifier, "a register name");
    if (lexer_.accept("<")) {
      scopes_[scope_].ranges[name] = {type, lexer_.expect_integer("a register count")};
      lexer_.expect(">");
    } else {
      declare(name, add_register(type));
    }
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

Variable ModuleParser::parse_variable_type() {
  Variable variable{.space = find_state_space(lexer_.take().text)->second};
  std::size_t element_count = 1;
  while (lexer_.is_at(Token::Kind::directive)) {
    const Token token = lexer_.take();
    const std::string_view word = token.text.substr(1);
    if (word == "align") {
      const std::size_t alignment = lexer_.expect_integer("an alignment", kMaxAlignment);
      if (!std::has_single_bit(alignment))
        lexer_.fail(std::format("the alignment {} is not a power of two", alignment));
      if (!variable.is_pointer) variable.alignment = alignment;
    } else if (word == "attribute") {
      skip_to(")");
    } else if (word == "v2" || word == "v4") {
      element_count = word[1] - '0';
    } else if (word == "texref" || word == "surfref" || word == "samplerref") {
      variable.space = StateSpace::opaque;
      variable.type = find_type("b64");
    } else if (const ScalarType* type = find_type(word)) {
      variable.type = type;
    } else if (word == "ptr") {
      variable.is_pointer = true;
    } else if (!variable.is_pointer || find_state_space(token.text) == kStateSpaces.end()) {
      lexer_.fail_at(token.line, std::format("{:?} is not a type or an attribute", token.text));
    }
  }
  if (!variable.type) lexer_.fail_expecting("a type");
  variable.byte_count = element_count * variable.type->byte_count;
  variable.is_array = element_count > 1 || variable.byte_count > 8;
  variable.alignment = std::max(variable.alignment, variable.byte_count);
  return variable;
}

std::uint32_t ModuleParser::parse_declarator(Variable variable) {
  variable.line = lexer_.peek().line;
  const std::string_view name = lexer_.expect(Token::Kind::identifier, "a variable name");
  variable.name = name;
  bool is_unsized = false;
  while (lexer_.accept("[")) {
    variable.is_array = true;
    if (lexer_.is_at("]")) {
      is_unsized = true;
    } else {
      variable.byte_count *= lexer_.expect_integer("an array size", kMaxVariableBytes);
    }
    if (variable.byte_count > kMaxVariableBytes)
      lexer_.fail(std::format("'{}' has {} bytes, and the limit is {}", name, variable.byte_count,
                              kMaxVariableBytes));
    lexer_.expect("]");
  }

  // A definition replaces an earlier .extern declaration.
  auto index = static_cast<std::uint32_t>(module_.variables.size());
  const Operand* earlier = scope_ == 0 ? find_name(name, 0) : nullptr;
  if (earlier && earlier->kind == Operand::Kind::variable &&
      module_.variables[earlier->index].is_extern) {
    index = earlier->index;
  } else {
    module_.variables.emplace_back();
    declare(name, {.kind = Operand::Kind::variable, .index = index});
  }
  if (lexer_.accept("=")) {
    if (variable.space != StateSpace::global && variable.space != StateSpace::constant)
      lexer_.fail(std::format("'{}' is not .global or .const, so it has no initializer", name));
    parse_initializer(variable, 0);
  }
  if (is_unsized) variable.byte_count = variable.initial_bytes.size();
  if (variable.initial_bytes.size() > variable.byte_count)
    lexer_.fail(std::format("'{}' has {} bytes, but its initializer has {}", name,
                            variable.byte_count, variable.initial_bytes.size()));
  module_.variables[index] = std::move(variable);
  return index;
}

void ModuleParser::parse_variables(bool is_extern) {
  Variable prototype = parse_variable_type();
  prototype.is_extern = is_extern;
  do parse_declarator(prototype);
  while (lexer_.accept(","));
  lexer_.expect(";");
}

void ModuleParser::parse_initializer(Variable& variable, unsigned depth) {
  if (!lexer_.accept("{")) return parse_initial_value(variable);
  // Padding the rows of a nested list would need the array's dimensions. nvcc writes flat lists.
  if (depth > 0) lexer_.fail("nested initializer lists are not supported");
  if (lexer_.accept("}")) return;
  do parse_initializer(variable, depth + 1);
  while (lexer_.accept(","));
  lexer_.expect("}");
}

void ModuleParser::parse_initial_value(Variable& variable) {
  const auto parse_address = [&](int byte_index) {
    const bool is_generic = lexer_.accept("generic");
    if (is_generic) lexer_.expect("(");
    Operand target = parse_name();
    if (target.kind != Operand::Kind::variable && target.kind != Operand::Kind::function)
      lexer_.fail("an initializer names something other than a declared variable or function");
    if (is_generic) lexer_.expect(")");
    if (lexer_.is_at("+") || lexer_.is_at("-")) target.value += lexer_.parse_constant().value;
    if (variable.type->byte_count != (byte_index < 0 ? 8 : 1))
      lexer_.fail(std::format("an address does not fit the type .{}", variable.type->name));
    variable.relocations.push_back({variable.initial_bytes.size(), std::move(target), byte_index});
  };
  std::uint64_t value = 0;
  if (lexer_.is_at(Token::Kind::identifier)) {
    parse_address(-1);
  } else {
    value = convert_constant(lexer_.parse_constant(), *variable.type);
    if (value != 0 && lexer_.accept("(")) {  // such as 0xFF00(generic(table)), for one byte
      parse_address(std::countr_zero(std::exchange(value, 0)) / 8);
      lexer_.expect(")");
    }
  }
  for (unsigned i = 0; i < variable.type->byte_count; ++i, value >>= 8)
    variable.initial_bytes.push_back(static_cast<std::uint8_t>(value));
}

}  // namespace ring::ptx
