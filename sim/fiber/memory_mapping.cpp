#include "sim/fiber/memory_mapping.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <format>

#include <ringsim/host/finding.hpp>

namespace ring::sim {

void Unmapper::operator()(std::byte* begin) const { munmap(begin, bytes); }

MemoryMapping map_memory(std::size_t bytes, std::uintptr_t preferred_address) {
  void* begin = mmap(reinterpret_cast<void*>(preferred_address), bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (begin == MAP_FAILED)
    throw Error(std::format("cannot reserve {} MiB of address space: {}", bytes >> 20,
                            std::strerror(errno)));
  return {static_cast<std::byte*>(begin), Unmapper{bytes}};
}

}  // namespace ring::sim
