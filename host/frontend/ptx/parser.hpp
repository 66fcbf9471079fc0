// Parses PTX text. The parser accepts any opcode, so that only reachable code can be refused.
#pragma once

#include <string>
#include <string_view>

#include "host/frontend/ptx/syntax.hpp"

namespace ring::ptx {

/// Throws Error, at a line of `path`, if the text is malformed.
Module parse_module(std::string_view text, const std::string& path);

/// The bits of a constant operand as a value of `type`.
std::uint64_t convert_constant(const Operand& constant, const ScalarType& type);

}  // namespace ring::ptx
