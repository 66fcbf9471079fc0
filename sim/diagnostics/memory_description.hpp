// Names and values within a region, from its declared type. Call these on the host's stack.
#pragma once

#include <string>

#include <ringsim/host/finding.hpp>

#include "sim/state/address_space.hpp"

namespace ring::sim {

/// The element and field at `offset`, which may lie outside the region: "levels[2].price".
std::string format_element(const Region& region, std::ptrdiff_t offset);
Site::Memory describe_memory(const Region& region, std::size_t offset, std::size_t bytes);
/// Such as "out has 100 elements".
std::string format_extent(const Region& region);
/// The `bytes` bytes of `value` in the type that is declared at `offset`.
std::string format_word(const Region& region, std::size_t offset, unsigned bytes, Word value);

bool is_bit_field(const Region& region, std::size_t offset);
/// Whether the region's type contains a cuda::barrier, a latch or a semaphore.
bool contains_synchronizer(const Region& region);

}  // namespace ring::sim
