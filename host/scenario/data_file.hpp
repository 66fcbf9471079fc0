// Decodes .txt, .npy, .bin and .jsonl files into arrays of a reflected type.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/type.hpp>

#include "host/scenario/encode.hpp"

namespace ring {

/// `named_at` is the scenario line that refers to the file.
Bytes read_data_file(const std::filesystem::path& file, const Type& element,
                     const SourceLine& named_at);

/// The extension of `file` selects the format.
Bytes decode_data(std::string_view contents, const std::filesystem::path& file, const Type& element,
                  const SourceLine& named_at);

/// Calls `visit` with the value on each non-blank line of a .jsonl file.
void for_each_json_line(std::string_view contents, const std::string& file,
                        const std::function<void(const Value&)>& visit);

}  // namespace ring
