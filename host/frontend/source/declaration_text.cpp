#include "host/frontend/source/declaration_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <string>
#include <vector>

namespace ring {
namespace {

/// Tokens that can precede a function's name, and that leave it a host function.
constexpr std::array kPlainSpecifiers{
    "static",   "inline",  "const",   "void", "bool",   "char",   "short",    "int",
    "long",     "float",   "double",  "auto", "signed", "size_t", "unsigned", "uint32_t",
    "uint64_t", "int32_t", "int64_t", "*",    "&",      "T"};

/// Identifiers, numbers and single punctuation characters, up to a `//` comment.
std::vector<std::string_view> split_tokens(std::string_view line) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 128; };
  const auto is_same_token = [&](char a, char b) { return is_word(a) && is_word(b); };
  std::vector<std::string_view> tokens;
  for (const auto token : line.substr(0, line.find("//")) | std::views::chunk_by(is_same_token)) {
    if (std::isspace(static_cast<unsigned char>(token.front())) == 0) tokens.emplace_back(token);
  }
  return tokens;
}

/// Whether the declaration at `where` starts on that line, or with a template header just above.
bool starts_declaration(const SourceLine& where) {
  for (unsigned line = where.line - 1; line > 0; --line) {
    const std::string text = read_source_text({where.file, line});
    const std::vector<std::string_view> tokens = split_tokens(text);
    if (tokens.empty()) continue;
    // The last case is a template header or an #include.
    return tokens.back() == ";" || tokens.back() == "}" || tokens.back() == "{" ||
           tokens.back() == ">" || text.starts_with("#include") || text == "#pragma once";
  }
  return true;
}

}  // namespace

bool is_host_function(const SourceLine& where, std::string_view name, std::string_view result_type,
                      std::string_view source_code) {
  const std::string line = read_source_text(where);
  const std::vector<std::string_view> tokens = split_tokens(line);
  const auto name_token = std::ranges::find(tokens, name);
  const auto is_plain = [&](std::string_view token) {
    return token == result_type || std::ranges::contains(kPlainSpecifiers, token);
  };
  if (name_token == tokens.begin() || name_token == tokens.end() ||
      !std::all_of(tokens.begin(), name_token, is_plain) || !starts_declaration(where)) {
    return false;
  }
  // Another declaration may have the qualifier. It would have a type before the name.
  const auto may_declare = [&](auto other_line) {
    const std::vector<std::string_view> other = split_tokens(std::string_view(other_line));
    return std::ranges::contains(other | std::views::pairwise,
                                 std::tuple(*std::prev(name_token), name));
  };
  return std::ranges::count_if(source_code | std::views::split('\n'), may_declare) == 1;
}

bool is_device_function(const SourceLine& where) {
  const std::string line = read_source_text(where);
  return line.starts_with("__device__") && !line.contains("__global__");
}

bool has_initializer(const SourceLine& where, std::string_view name) {
  const std::string line = read_source_text(where);
  const std::vector<std::string_view> tokens = split_tokens(line);
  auto token = std::find(std::ranges::find(tokens, "__shared__"), tokens.end(), name);
  if (token == tokens.end()) return false;
  int bracket_depth = 0;
  for (++token; token != tokens.end() && (*token == "[" || bracket_depth > 0); ++token)
    bracket_depth += (*token == "[" ? 1 : 0) - (*token == "]" ? 1 : 0);
  return token != tokens.end() && *token == "=";
}

}  // namespace ring
