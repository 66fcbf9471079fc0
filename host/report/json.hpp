// The one JSON type of this directory, since each instantiation takes seconds to compile.
#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace ring {

using Json = nlohmann::ordered_json;

/// Replaces invalid UTF-8, which device output and source lines may contain.
std::string dump_json(const Json& json, int indent = -1);

}  // namespace ring
