// Detects a pointer that leaves a local array.
//
// Stack frames have no gaps between variables, and the debug information omits temporaries. So an
// access is an overrun only if the same call path has accessed the array before, and now accesses
// adjacent bytes that are neither a variable of the element's type nor used by any other access.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sim/fiber/fiber.hpp"
#include "sim/state/loaded_module.hpp"

namespace ring::sim {

struct StackAccess {
  const void* return_address;
  const void* frame_pointer;  // of the function that makes the access
  CodeSite site;
  const void* address;
  std::size_t bytes;
};

struct LocalOverrun {
  const LocalVariable* array;
  std::ptrdiff_t offset;  // from the start of the array
};

class StackChecker {
 public:
  /// Whether the instruction has made a valid access to these bytes of the running fiber's stack.
  bool is_known_valid(const void* return_address, const void* address, std::size_t bytes) const {
    if (cache_.empty()) return false;
    const std::size_t depth = Fiber::running->top - static_cast<const std::byte*>(address);
    const auto is_match = [&](const CacheEntry& entry) {
      return entry.return_address == return_address && depth <= entry.begin_depth &&
             depth >= entry.end_depth + bytes;
    };
    return is_match(cache_[get_cache_index(return_address, 0)]) ||
           is_match(cache_[get_cache_index(return_address, depth)]);
  }

  /// Call it on the host's stack.
  std::optional<LocalOverrun> check_access(const StackAccess& access, const Fiber& fiber,
                                           const LoadedModule& module);

 private:
  static constexpr std::size_t kCacheSize = 1024;

  /// A depth is a distance below the top of the stack.
  struct CacheEntry {
    const void* return_address = nullptr;
    std::uint32_t begin_depth = 0, end_depth = 0;
  };
  struct LastArray {
    const LocalVariable* array;
    std::size_t frame_depth;
  };

  /// Depth 0 selects the instruction's most recent entry.
  static std::size_t get_cache_index(const void* return_address, std::size_t depth) {
    return (reinterpret_cast<std::uintptr_t>(return_address) * 37 + (depth + 7) / 8) % kCacheSize;
  }

  std::vector<CacheEntry> cache_;
  std::map<std::pair<const void*, CodeSite>, LastArray> last_arrays_;
  std::vector<bool> is_used_;  // by depth: accessed, and not as part of an array
};

}  // namespace ring::sim
