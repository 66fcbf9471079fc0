// The host compiler ignores most CUDA qualifiers, so these functions read the source text. Each
// returns false if a macro or another declaration could change the answer.
#pragma once

#include <string_view>

#include <ringsim/host/finding.hpp>

namespace ring {

/// Whether the function `name`, defined at `where`, is a non-member host function. `result_type`
/// is the name of its return type, and `source_code` is the text of all the user's files.
bool is_host_function(const SourceLine& where, std::string_view name, std::string_view result_type,
                      std::string_view source_code);

/// Whether the function defined at `where` is __device__ and not __global__.
bool is_device_function(const SourceLine& where);

/// Whether the variable `name`, declared at `where`, is initialized with `=`.
bool has_initializer(const SourceLine& where, std::string_view name);

}  // namespace ring
