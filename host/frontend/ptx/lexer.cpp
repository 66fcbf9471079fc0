#include "host/frontend/ptx/lexer.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <format>
#include <utility>

namespace ring::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$';
}

template <class Number, class... Base>
bool parse_number(std::string_view text, Number& value, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc{} && end == text.end();
}

struct BinaryOperator {
  std::string_view text;
  int precedence;
  std::uint64_t (*apply)(std::uint64_t, std::uint64_t);
};

std::uint64_t divide_constants(std::uint64_t a, std::uint64_t b) {
  return b == ~0ULL ? -a : static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b);
}

using U = std::uint64_t;
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"|", 1, [](U a, U b) { return a | b; }},
    {"^", 2, [](U a, U b) { return a ^ b; }},
    {"&", 3, [](U a, U b) { return a & b; }},
    {"<<", 4, [](U a, U b) { return a << b % 64; }},
    {">>", 4, [](U a, U b) { return static_cast<U>(static_cast<std::int64_t>(a) >> b % 64); }},
    {"+", 5, [](U a, U b) { return a + b; }},
    {"-", 5, [](U a, U b) { return a - b; }},
    {"*", 6, [](U a, U b) { return a * b; }},
    {"/", 6, divide_constants},
    {"%", 6, [](U a, U b) { return a % b; }},
});

}  // namespace

Lexer::Lexer(std::string_view text, std::string path) : rest_(text), path_(std::move(path)) {
  take();
}

void Lexer::fail_at(std::uint32_t line, const std::string& cause) const {
  throw Error({path_, line}, "malformed PTX: " + cause);
}

void Lexer::fail_expecting(std::string_view description) const {
  fail(is_at(Token::Kind::end)
           ? std::format("expected {}, but the file ends", description)
           : std::format("expected {}, but found {:?}", description, token_.text.substr(0, 60)));
}

void Lexer::check_depth(std::size_t depth) const {
  if (depth > kMaxDepth) fail(std::format("the nesting depth exceeds the limit of {}", kMaxDepth));
}

void Lexer::skip_space() {
  while (!rest_.empty()) {
    const char c = rest_.front();
    std::size_t length = 1;
    if (c == '\n') {
      ++line_;
    } else if (rest_.starts_with("//")) {
      length = std::min(rest_.find('\n'), rest_.size());
    } else if (rest_.starts_with("/*")) {
      length = rest_.find("*/", 2);
      if (length == rest_.npos) fail_at(line_, "a comment is not terminated");
      length += 2;
      line_ += std::ranges::count(rest_.substr(0, length), '\n');
    } else if (c != ' ' && c != '\t' && c != '\r') {
      return;
    }
    rest_.remove_prefix(length);
  }
}

std::size_t Lexer::find_token_end(Token::Kind& kind) const {
  const auto at = [&](std::size_t index) { return index < rest_.size() ? rest_[index] : '\0'; };
  const char first = rest_.front();
  std::size_t end = 1;
  if (is_digit(first)) {
    kind = Token::Kind::number;
    const bool is_decimal = first != '0' || !is_word_character(at(1));
    const auto is_exponent_sign = [&] {
      return is_decimal && (at(end) == '+' || at(end) == '-') && (at(end - 1) | 32) == 'e';
    };
    while (is_word_character(at(end)) || at(end) == '.' || is_exponent_sign()) ++end;
  } else if (first == '"') {
    kind = Token::Kind::string;
    for (; at(end) != '"'; end += at(end) == '\\' ? 2 : 1) {
      if (end >= rest_.size() || at(end) == '\n') fail_at(line_, "a string is not terminated");
    }
    ++end;
  } else if (is_word_character(first) ||
             ((first == '.' || first == '%') && is_word_character(at(1)))) {
    kind = first == '.' ? Token::Kind::directive : Token::Kind::identifier;
    while (is_word_character(at(end)) || (at(end) == ':' && at(end + 1) == ':'))
      end += at(end) == ':' ? 2 : 1;
  } else {
    kind = Token::Kind::punctuation;
    if (rest_.starts_with("<<") || rest_.starts_with(">>")) ++end;
  }
  return end;
}

Token Lexer::take() {
  skip_space();
  Token next{.line = line_};
  if (!rest_.empty()) next.text = rest_.substr(0, find_token_end(next.kind));
  rest_.remove_prefix(next.text.size());
  return std::exchange(token_, next);
}

bool Lexer::accept(std::string_view text) {
  if (!is_at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(std::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view description) {
  if (!is_at(kind)) fail_expecting(description);
  return take().text;
}

std::string Lexer::expect_string() {
  const std::string_view quoted = expect(Token::Kind::string, "a string");
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    unsigned code = 0;
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (parse_number(quoted.substr(i + 1, 3), code, 8)) {
      text += static_cast<char>(code);
      i += 3;
    } else {
      text += quoted[++i];
    }
  }
  return text;
}

std::uint64_t Lexer::expect_integer(std::string_view description, std::uint64_t limit) {
  const std::uint32_t line = token_.line;
  if (!is_at(Token::Kind::number)) fail_expecting(description);
  const Operand literal = parse_literal();
  if (literal.kind != Operand::Kind::integer || literal.value > limit)
    fail_at(line, std::format("{} must be an integer of at most {}", description, limit));
  return literal.value;
}

Operand Lexer::parse_literal() {
  std::string_view text = token_.text;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 32) : '\0';
  Operand literal{Operand::Kind::integer};
  bool is_valid = false;
  if (prefix == 'f' || prefix == 'd') {
    literal.kind = prefix == 'f' ? Operand::Kind::float_bits : Operand::Kind::double_bits;
    is_valid =
        text.size() == (prefix == 'f' ? 10 : 18) && parse_number(text.substr(2), literal.value, 16);
  } else if (prefix != 'x' && text.find_first_of(".eE") != text.npos) {
    double value = 0;
    is_valid = parse_number(text, value);
    literal = {.kind = Operand::Kind::double_bits, .value = std::bit_cast<std::uint64_t>(value)};
  } else {
    if (text.ends_with('U')) text.remove_suffix(1);
    const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
    is_valid = parse_number(text.substr(base == 16 || base == 2 ? 2 : 0), literal.value, base);
  }
  if (!is_valid) fail(std::format("{:?} is not a number of at most 64 bits", token_.text));
  take();
  return literal;
}

Operand Lexer::parse_unary(unsigned depth) {
  check_depth(depth);
  if (is_at(Token::Kind::number)) return parse_literal();
  if (accept("WARP_SZ")) return {.kind = Operand::Kind::integer, .value = 32};
  if (accept("(")) {
    Operand inner = parse_expression(0, depth + 1);
    expect(")");
    return inner;
  }
  if (!is_at("-") && !is_at("+") && !is_at("~") && !is_at("!")) fail_expecting("a constant");
  const char sign = take().text[0];
  Operand operand = parse_unary(depth + 1);
  std::uint64_t& value = operand.value;
  if (operand.kind == Operand::Kind::integer) {
    value = sign == '-' ? -value : sign == '~' ? ~value : sign == '!' ? value == 0 : value;
  } else if (sign == '-') {
    value ^= 1ULL << (operand.kind == Operand::Kind::float_bits ? 31 : 63);
  } else if (sign != '+') {
    fail(std::format("the operator {} needs an integer", sign));
  }
  return operand;
}

Operand Lexer::parse_expression(int min_precedence, unsigned depth) {
  Operand left = parse_unary(depth);
  for (;;) {
    const auto* found = std::ranges::find(kBinaryOperators, token_.text, &BinaryOperator::text);
    if (found == kBinaryOperators.end() || found->precedence < min_precedence) return left;
    take();
    const Operand right = parse_expression(found->precedence + 1, depth + 1);
    if (left.kind != Operand::Kind::integer || right.kind != Operand::Kind::integer)
      fail(std::format("the operator {} needs integers", found->text));
    if (right.value == 0 && (found->text == "/" || found->text == "%"))
      fail("a constant expression divides by zero");
    left.value = found->apply(left.value, right.value);
  }
}

}  // namespace ring::ptx
