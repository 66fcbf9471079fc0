// cooperative_groups::memcpy_async. The group's threads copy interleaved bytes. A copy to shared
// memory stores inverted bytes until the wait that covers it, so a missing wait gives wrong data.
#pragma once

#include <ringsim/dialect/groups.hpp>
#include <ringsim/dialect/libcudacxx.hpp>

namespace ring::dialect {

/// One thread's share of a copy: every `stride`th byte.
struct StridedBytes {
  unsigned char* first;
  unsigned count, stride;
};

/// The copies that one thread has started, oldest first.
struct PendingCopies {
  static constexpr unsigned kCapacity = 8;

  RINGSIM_INLINE void complete_all_but(unsigned newest_count) {
    for (; started_count - completed_count > newest_count; ++completed_count) {
      const StridedBytes copy = copies[completed_count % kCapacity];
      for (unsigned index = 0; index < copy.count; ++index) copy.first[index * copy.stride] ^= 0xff;
    }
  }
  RINGSIM_INLINE void add(StridedBytes copy) {
    complete_all_but(kCapacity - 1);
    copies[started_count++ % kCapacity] = copy;
  }

  StridedBytes copies[kCapacity];
  unsigned started_count, completed_count;
};

/// Per block, indexed by thread. The front end exempts it from checks by its name.
inline thread_local PendingCopies pending_copies[1024] __asm__("ringsim_bookkeeping_copies");

}  // namespace ring::dialect

namespace cooperative_groups {

template <class Group>
RINGSIM_INLINE void memcpy_async(const Group& group, void* destination, const void* source,
                                 size_t bytes) {
  const bool is_asynchronous = __isShared(destination) != 0;
  auto* const target = static_cast<unsigned char*>(destination);
  unsigned count = 0;
  for (size_t offset = group.thread_rank(); offset < bytes; offset += group.size(), ++count) {
    unsigned char byte = 0;
    memcpy(&byte, static_cast<const char*>(source) + offset, 1);
    target[offset] = is_asynchronous ? ~byte : byte;
  }
  ring::dialect::pending_copies[ring::dialect::get_thread_rank()].add(
      {target + group.thread_rank(), is_asynchronous ? count : 0, unsigned(group.size())});
}

template <class Group, class T>
RINGSIM_INLINE void memcpy_async(const Group& group, T* destination, size_t destination_count,
                                 const T* source, size_t source_count) {
  memcpy_async(group, destination, source, sizeof(T) * min(destination_count, source_count));
}

template <unsigned kPendingCount, class Group>
RINGSIM_INLINE void wait_prior(
    const Group& group, ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
  ring::dialect::pending_copies[ring::dialect::get_thread_rank()].complete_all_but(kPendingCount);
  group.sync(location);
}

template <class Group>
RINGSIM_INLINE void wait(const Group& group,
                         ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
  wait_prior<0>(group, location);
}

}  // namespace cooperative_groups
