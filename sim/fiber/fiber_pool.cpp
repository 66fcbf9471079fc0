#include "sim/fiber/fiber_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <span>

namespace ring::sim {
namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kStacksPerMapping = 32;
constexpr std::uintptr_t kFirstPoolAddress = 0x2100'0000'0000;
constexpr std::uintptr_t kPoolSpacing = std::uintptr_t{1} << 38;

std::map<std::size_t, FiberPool> pools_by_stack_bytes;

void install_guard(std::byte* begin) {
  // MADV_GUARD_INSTALL (Linux 6.13) does not split the mapping. With mprotect, each guard takes two
  // of a process's 65,530 mappings, so only the first 16,384 stacks get one.
  constexpr int kGuardInstall = 102;
  static std::size_t protections_left = 16384;
  if (madvise(begin, FiberPool::kGuardBytes, kGuardInstall) == 0 || protections_left == 0) return;
  --protections_left;
  mprotect(begin, FiberPool::kGuardBytes, PROT_NONE);
}

}  // namespace

FiberPool& FiberPool::get_pool(std::size_t stack_bytes) {
  const std::size_t rounded = (stack_bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  return pools_by_stack_bytes.try_emplace(rounded, rounded).first->second;
}

void FiberPool::add_fibers() {
  // The extra page and the offsets of `top` spread the stacks over the cache and TLB sets.
  const std::size_t stride = kGuardBytes + stack_bytes_ + kPageBytes;
  const std::size_t bytes = stride * kStacksPerMapping;
  const std::uintptr_t pool_address =
      kFirstPoolAddress + stack_bytes_ / kPageBytes % 31 * kPoolSpacing;
  std::byte* memory =
      mappings_.emplace_back(map_memory(bytes, pool_address + mappings_.size() * bytes)).get();
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  const std::size_t free_count = get_free_count() + kStacksPerMapping;
  free_.insert(free_.begin(), kStacksPerMapping, nullptr);
  free_end_ = free_.data() + free_count;
  for (std::size_t i = kStacksPerMapping; i-- > 0; memory += stride) {
    install_guard(memory);
    Fiber& fiber = fibers_.emplace_back();
    fiber.bottom = memory + kGuardBytes;
    fiber.top = memory + stride - fibers_.size() % 11 * 256;
    free_[i] = &fiber;
  }
}

void FiberPool::restore_order(std::size_t max_used_count) {
  // With several devices alive, their counts add up, and the last one to end restores the order.
  unordered_count_ = std::min(unordered_count_ + max_used_count, fibers_.size());
  // A run that fails leaves contexts in the fibers that it has released.
  for (Fiber* fiber :
       std::span(free_.data(), free_end_).last(std::min(unordered_count_, get_free_count())))
    fiber->context = nullptr;
  if (get_free_count() != fibers_.size()) return;
  for (; unordered_count_ > 0; --unordered_count_)
    free_[fibers_.size() - unordered_count_] = &fibers_[unordered_count_ - 1];
}

}  // namespace ring::sim
