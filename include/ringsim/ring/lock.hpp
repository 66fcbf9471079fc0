// Acquiring and releasing a wire::Lock.
#pragma once

#include <ringsim/ring/sync.hpp>
#include <ringsim/ring/wire.hpp>

namespace ring::detail {

/// The threads that share a lock. A narrower scope has cheaper fences.
enum class LockScope : std::uint8_t { thread, block, device };

/// Returns the ticket that unlock() needs. Waiters acquire the lock in FIFO order.
__device__ inline std::uint32_t lock(wire::Lock& lock, LockScope scope) {
  if (scope == LockScope::thread) return 0;
  const std::uint32_t ticket = at_device_scope(lock.next_ticket).fetch_add(1, kRelaxed);
  std::uint32_t& grant = lock.grants[ticket % wire::Lock::kWords];
  while ((scope == LockScope::block ? at_block_scope(grant).load(kAcquire)
                                    : at_device_scope(grant).load(kAcquire)) != ticket) {
  }
  return ticket;
}

__device__ inline void unlock(wire::Lock& lock, LockScope scope, std::uint32_t ticket) {
  std::uint32_t& grant = lock.grants[(ticket + 1) % wire::Lock::kWords];
  if (scope == LockScope::block) at_block_scope(grant).store(ticket + 1, kRelease);
  if (scope == LockScope::device) at_device_scope(grant).store(ticket + 1, kRelease);
}

class LockGuard {
 public:
  RING_INLINE explicit LockGuard(wire::Lock& target, LockScope scope = LockScope::device)
      : lock_(target), scope_(scope), ticket_(lock(target, scope)) {}
  LockGuard(const LockGuard&) = delete;
  RING_INLINE ~LockGuard() { unlock(lock_, scope_, ticket_); }

 private:
  wire::Lock& lock_;
  LockScope scope_;
  std::uint32_t ticket_;
};

}  // namespace ring::detail
