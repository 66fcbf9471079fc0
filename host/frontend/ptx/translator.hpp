// Translates PTX kernels to C++ on the device ABI.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/frontend/ptx/source_map.hpp"

namespace ring::ptx {

/// The file name that the translated functions have in debug information.
inline constexpr std::string_view kGeneratedFile = "/<translated PTX>";

struct TranslationOptions {
  bool is_checked = true;  // calls the memory checkers
  bool is_debug = false;   // uses the source's own lines in place of kGeneratedFile
};

struct Translation {
  std::string text;
  std::vector<Position> positions;  // for each line of kGeneratedFile, from 1
};

/// Translates `kernels`, which are indices of functions, and all that they reach. Throws Error for
/// any instruction there that is not supported.
Translation translate(const Module& module, const SourceMap& source_map,
                      std::span<const std::uint32_t> kernels, TranslationOptions options);

// The names in the translation.
std::string format_function_name(std::uint32_t index);
std::string format_variable_name(std::uint32_t index);

/// A string literal for C++ or the assembler.
std::string format_string_literal(std::string_view text);

}  // namespace ring::ptx
