// Conversion between text and Value. Errors carry their line in `file`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <ringsim/host/finding.hpp>

#include "host/scenario/value.hpp"

namespace ring {

/// Parses one document, and resolves its aliases and merge keys. `text` starts at `first_line`.
Value parse_yaml(std::string_view text, const std::string& file = {}, unsigned first_line = 1);

/// Parses a line of a .jsonl file. YAML flow style is also accepted.
Value parse_json_line(std::string_view text, const std::string& file, unsigned line);

/// The first ${NAME} in `text`, or an empty view.
std::string_view find_reference(std::string_view text);

/// Formats `value` on one line in flow style, with quotes only where they are required.
std::string format_flow_yaml(const Value& value);

/// Throws Error at `named_at` if `file` is unreadable or larger than `limit` bytes.
std::string read_input_file(const std::filesystem::path& file, std::uint64_t limit,
                            const SourceLine& named_at = {});

/// Removes a byte-order mark, and converts line endings to "\n".
std::string decode_text(std::string_view bytes, const std::string& file);

}  // namespace ring
