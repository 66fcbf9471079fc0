// Splits PTX text into tokens, and evaluates constant expressions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

struct Token {
  enum class Kind : std::uint8_t { end, identifier, directive, number, string, punctuation };

  Kind kind{};
  std::string_view text;  // a directive has its dot, and a string its quotation marks
  std::uint32_t line = 1;
};

/// Every method throws Error, at the line of the PTX text, for malformed input.
class Lexer {
 public:
  /// The limit on nested brackets, operators and scopes.
  static constexpr unsigned kMaxDepth = 100;

  Lexer(std::string_view text, std::string path);

  const Token& peek() const { return token_; }
  bool is_at(Token::Kind kind) const { return token_.kind == kind; }
  bool is_at(std::string_view text) const { return token_.text == text; }
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view description);
  std::string expect_string();
  /// One integer literal of at most `limit`.
  std::uint64_t expect_integer(std::string_view description, std::uint64_t limit = ~0U);

  /// An integer expression, or a floating-point literal.
  Operand parse_constant() { return parse_expression(0, 0); }

  [[noreturn]] void fail(const std::string& cause) const { fail_at(token_.line, cause); }
  [[noreturn]] void fail_at(std::uint32_t line, const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view description) const;
  void check_depth(std::size_t depth) const;

 private:
  void skip_space();
  std::size_t find_token_end(Token::Kind& kind) const;
  Operand parse_literal();
  Operand parse_unary(unsigned depth);
  Operand parse_expression(int min_precedence, unsigned depth);

  std::string_view rest_;
  std::string path_;
  std::uint32_t line_ = 1;
  Token token_;
};

}  // namespace ring::ptx
