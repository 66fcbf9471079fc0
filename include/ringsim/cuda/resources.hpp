// The GPU resources that resident kernels need, for the CUDA backend and for shipped programs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ring::hardware {

/// A simulated thread has 256 KiB, and nvcc's frames are up to half as large again as the host
/// compiler's. CUDA's limit is 512 KiB.
inline constexpr std::size_t kRecursionStackBytes = 448 << 10;

struct StackUsage {
  std::size_t static_bytes = 0;   // the kernel's local memory, as the driver reports it
  std::size_t dynamic_bytes = 0;  // for recursion and indirect calls, which nvcc cannot bound
};

/// The driver allocates a stack for every thread that the GPU can hold.
struct StackCapacity {
  std::size_t reserved_bytes = 0;  // the current size of each stack
  std::size_t free_memory_bytes = 0;
  std::size_t thread_count = 0;
};

/// Returns the stack size to set before the first resident launch. A launch that must grow the
/// stacks waits for all running kernels. `usage.dynamic_bytes` is limited to 7/8 of free memory.
inline std::size_t compute_stack_bytes(const StackUsage& usage, const StackCapacity& capacity) {
  constexpr std::size_t kLibraryCallBytes = 1024;  // for printf, malloc and assert
  const std::size_t available_bytes =
      capacity.reserved_bytes + capacity.free_memory_bytes / 8 * 7 / capacity.thread_count;
  return std::max({capacity.reserved_bytes, usage.static_bytes + kLibraryCallBytes,
                   std::min(usage.static_bytes + usage.dynamic_bytes, available_bytes)});
}

struct Occupancy {
  std::string name;
  std::uint64_t block_count = 0;
  std::uint64_t max_block_count = 0;  // on an otherwise idle GPU
};

/// Returns an error message unless `kernel` can be resident together with `residents`. Resident
/// kernels that wait for one that cannot start would deadlock.
inline std::optional<std::string> check_residency(const Occupancy& kernel,
                                                  const std::vector<Occupancy>& residents) {
  using std::to_string;
  // Each resident kernel takes the same fraction of this kernel's maximum as it does of its own.
  std::uint64_t free_count = kernel.max_block_count;
  std::string names;
  for (const Occupancy& other : residents) {
    const std::uint64_t used_count =
        (other.block_count * kernel.max_block_count + other.max_block_count - 1) /
        other.max_block_count;
    free_count -= std::min(used_count, free_count);
    names += (names.empty() ? " beside " : ", ") + other.name + " (" +
             to_string(other.block_count) + " of " + to_string(other.max_block_count) + " blocks)";
  }
  if (kernel.block_count <= free_count) return std::nullopt;
  return kernel.name + " needs " + to_string(kernel.block_count) +
         " of its blocks resident at once, and the GPU has capacity for " + to_string(free_count) +
         names;
}

}  // namespace ring::hardware
