// The loads of translated PTX whose findings wait until their values are used. See abi::Origin.
#pragma once

#include <ringsim/ptx/abi.hpp>

#include "sim/execution/engine.hpp"

namespace ring::sim {

/// Checks a plain load, and returns its origin. A speculative load is not recorded, and its race
/// with an earlier write also waits for a use.
abi::Origin check_ptx_load(Engine& engine, const std::byte* address, unsigned byte_count,
                           bool is_speculative, CodeSite site);
void use_suspect_value(Engine& engine, abi::Origin origin);
/// Call after the check of the store.
void store_suspect_value(Engine& engine, abi::Origin origin, const std::byte* address,
                         unsigned byte_count, bool is_aggregate_copy);
/// For a store, whose bytes are defined unless store_suspect_value follows.
void clear_undefined_words(Engine& engine, const std::byte* address, unsigned byte_count);

}  // namespace ring::sim
