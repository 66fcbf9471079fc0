// Helpers for error messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ring {

/// `text` in single quotes, truncated if it is long, with control characters escaped.
std::string quote(std::string_view text);

std::string to_lowercase(std::string_view text);

/// The suffix of an error about an unknown name: "; did you mean 'count'?", or the valid names.
std::string format_suggestion(std::string_view name, const std::vector<std::string>& known);

/// `word` as one argument for a POSIX shell.
std::string quote_for_shell(const std::string& word);

}  // namespace ring
