// Gives each call path in a module a CodeSite, so that a shadow cell can hold a whole call stack.
//
// The site of an instruction with no callers to record is the low bits of its return address. The
// values past the end of the module's code are unused, so they number the longer paths. Modules
// keep frame pointers, which are followed to find a path.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "sim/fiber/fiber.hpp"
#include "sim/state/epoch.hpp"

namespace ring::sim {

class CallPathTable {
 public:
  /// Return addresses, innermost first.
  using Path = std::vector<const std::byte*>;

  CallPathTable() = default;
  explicit CallPathTable(std::span<const std::byte> code) : code_(code) {}

  /// The site of `return_address`, in a function with `frame_pointer` on the stack of `fiber`.
  CodeSite intern_path(const void* return_address, const void* frame_pointer, const Fiber& fiber);
  /// Empty if `site` is not one of this module's.
  Path get_path(CodeSite site) const;

 private:
  static constexpr unsigned kMaxDepth = 32;
  /// Recursion can make exponentially many paths. Past this count, new ones lose their callers.
  static constexpr std::size_t kMaxPathCount = 1 << 16;
  static constexpr unsigned kCacheBits = 10;

  struct CacheEntry {
    std::uint64_t hash = 0;
    CodeSite site = 0;
  };

  template <class Visitor>
  void visit_callers(const void* frame_pointer, const Fiber& fiber, Visitor visitor) const;
  CodeSite find_or_add_path(const void* return_address, const void* frame_pointer,
                            const Fiber& fiber);

  std::span<const std::byte> code_;
  std::array<CacheEntry, 1 << kCacheBits> cache_{};
  std::map<Path, CodeSite> sites_;
  std::vector<const Path*> paths_;
};

}  // namespace ring::sim
