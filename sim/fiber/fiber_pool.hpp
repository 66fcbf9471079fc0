// A free list of fibers with guarded stacks of one size.
//
// Stacks lie at fixed addresses, and each run acquires them in the same order, so a seed determines
// the addresses of local variables.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "sim/fiber/fiber.hpp"
#include "sim/fiber/memory_mapping.hpp"

namespace ring::sim {

class FiberPool {
 public:
  /// The size of the inaccessible range below each stack.
  static constexpr std::size_t kGuardBytes = 64 << 10;

  /// The process's pool for `stack_bytes`. Successive runs reuse its stacks.
  static FiberPool& get_pool(std::size_t stack_bytes);
  explicit FiberPool(std::size_t stack_bytes) : stack_bytes_(stack_bytes) {}

  std::size_t get_free_count() const { return free_end_ - free_.data(); }
  void add_fibers();
  /// Requires get_free_count() > 0.
  Fiber* acquire_fiber() { return *--free_end_; }
  void release_fiber(Fiber* fiber) { *free_end_++ = fiber; }
  /// Call at the end of a run that held at most `max_used_count` fibers at a time, and has released
  /// them.
  void restore_order(std::size_t max_used_count);

 private:
  std::size_t stack_bytes_;
  std::vector<MemoryMapping> mappings_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> free_;  // a stack with one slot for each fiber
  Fiber** free_end_ = nullptr;
  std::size_t unordered_count_ = 0;  // of the top entries of free_
};

}  // namespace ring::sim
