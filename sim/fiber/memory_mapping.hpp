// Anonymous virtual memory, for stacks, device memory and shadow memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace ring::sim {

struct Unmapper {
  void operator()(std::byte* begin) const;

  std::size_t bytes = 0;
};
using MemoryMapping = std::unique_ptr<std::byte, Unmapper>;

/// Maps zeroed pages, which use no physical memory until they are accessed. They start at
/// `preferred_address` if that range is free. Throws Error if the address space is exhausted.
MemoryMapping map_memory(std::size_t bytes, std::uintptr_t preferred_address = 0);

}  // namespace ring::sim
