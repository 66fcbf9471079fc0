// The primitives of the ring protocol: scoped atomic references and aligned copies.
#pragma once

#include <type_traits>

#include <ringsim/ring/compiler.hpp>

namespace ring::detail {

inline constexpr auto kRelaxed = cuda::memory_order_relaxed;
inline constexpr auto kAcquire = cuda::memory_order_acquire;
inline constexpr auto kRelease = cuda::memory_order_release;
inline constexpr auto kAcquireRelease = cuda::memory_order_acq_rel;

template <class T>
RING_INLINE auto at_block_scope(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_block>(word);
}

template <class T>
RING_INLINE auto at_device_scope(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(word);
}

/// For mapped memory. Only loads and stores are atomic across PCIe.
template <class T>
RING_INLINE auto at_system_scope(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_system>(word);
}

/// Constructs a copy at `address`, which is aligned to kAlignment. The alignment lets nvcc move 16
/// bytes at a time, and over PCIe each move is a packet.
template <std::size_t kAlignment, class T>
RING_INLINE void copy_to(void* address, const T& value) {
  void* const aligned = __builtin_assume_aligned(address, kAlignment);
  if constexpr (std::is_array_v<T>) {
    memcpy(aligned, value, sizeof(T));
  } else {
    ::new (aligned) T(value);
  }
}

template <class T, std::size_t kAlignment>
RING_INLINE const T& view_as(const void* address) {
  return *static_cast<const T*>(__builtin_assume_aligned(address, kAlignment));
}

/// A volatile struct has no copy constructor, so it is read byte by byte.
template <class T>
RING_INLINE T read_volatile(const volatile T& address) {
  if constexpr (__is_class(T) || __is_union(T)) {
    T value;
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      reinterpret_cast<char*>(&value)[i] = reinterpret_cast<const volatile char*>(&address)[i];
    }
    return value;
  } else {
    return address;
  }
}

/// A copy of a small value. A reference to an array, or to a value that would use too much stack.
template <class T>
using Snapshot = std::conditional_t<sizeof(T) <= 256 && !std::is_array_v<T>, const T, const T&>;

}  // namespace ring::detail
