// Finds the region that contains an access, and ends the run before an access outside all regions.
#pragma once

#include "sim/execution/engine.hpp"

namespace ring::sim {

inline bool is_built_in_variable(const void* address) {
  const auto* index = reinterpret_cast<const abi::Index*>(
      reinterpret_cast<std::uintptr_t>(address) & -sizeof(abi::Index));
  return index == &ringsim_thread_index || index == &ringsim_block_index ||
         index == &ringsim_block_size || index == &ringsim_grid_size;
}

/// Returns null for memory that needs no checking: the thread's stack, and constant data. The
/// region's shadow is ready if the checks are on.
Region* locate(Engine& engine, const void* address, std::size_t bytes, bool writes, CodeSite site);

/// `bytes` is 0 if unknown.
[[noreturn]] void fail_out_of_bounds(Engine& engine, const void* address, std::size_t bytes,
                                     bool writes, CodeSite site);
[[noreturn]] void fail_misaligned(Engine& engine, const void* address, std::size_t alignment,
                                  bool writes, CodeSite site);

/// Also requires natural alignment.
inline Region* locate_strong(Engine& engine, const void* address, unsigned bytes, bool writes,
                             CodeSite site) {
  if (reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) [[unlikely]]
    fail_misaligned(engine, address, bytes, writes, site);
  Region* region = address_map::find_region_on_page(address);
  if (!region) region = engine.device.memory.find_cached_region(address);
  if (region && region->get_offset(address) + bytes <= region->shadowed_byte_count &&
      !(writes && region->kind == Region::Kind::constant) &&
      !engine.subscript_checker.has_pending()) [[likely]]
    return region;
  return locate(engine, address, bytes, writes, site);
}

}  // namespace ring::sim
