// The CUDA intrinsics of RingContext: thread indices, barriers, fences, atomics and warp
// operations.
//
// Every member is inlined, so a report shows the line of the handler that called it.
#pragma once

#include <type_traits>

#include <ringsim/ring/sync.hpp>

namespace ring {

enum class MemoryOrder { Relaxed, Acquire, Release, AcquireRelease, SeqCst };
enum class FenceScope { Thread, Block, Device, System };

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// Converts to bool as `exchanged`, and to a number as `seen`, which is the result of atomicCAS.
template <class T>
struct CasResult {
  T seen;  // the word's previous value
  bool exchanged;

  template <class To, detail::Requires<!__is_class(To)> = 0>
  RING_INLINE operator To() const {
    if constexpr (detail::kIsBool<To>) {
      return exchanged;
    } else {
      return static_cast<To>(seen);
    }
  }
  /// As a non-template, clang++ finds it ambiguous with the conversion.
  template <class Other>
  RING_INLINE bool operator==(Other other) const {
    if constexpr (detail::kIsBool<Other>) {
      return exchanged == other;
    } else {
      return seen == static_cast<T>(other);
    }
  }
  template <class Other>
  RING_INLINE bool operator!=(Other other) const {
    return !operator==(other);
  }
  template <class Other, detail::Requires<!__is_class(Other)> = 0>
  RING_INLINE friend bool operator==(Other other, CasResult result) {
    return result.operator==(other);
  }
  template <class Other, detail::Requires<!__is_class(Other)> = 0>
  RING_INLINE friend bool operator!=(Other other, CasResult result) {
    return result.operator!=(other);
  }
};

namespace detail {

template <class T>
struct Identity {
  using Type = T;
};
/// std::type_identity_t<T>
template <class T>
using NonDeduced = typename Identity<T>::Type;

/// Whether an argument of this type is an atomic's word, and not its address.
template <class T>
inline constexpr bool kIsWord = !std::is_pointer_v<T> && !std::is_array_v<T>;

/// The part of `order` that applies to an access which only loads, only stores, or does both.
RING_INLINE constexpr cuda::memory_order get_memory_order(MemoryOrder order, bool loads,
                                                          bool stores) {
  if (order == MemoryOrder::SeqCst) return cuda::memory_order_seq_cst;
  const bool both = order == MemoryOrder::AcquireRelease;
  const bool acquires = loads && (both || order == MemoryOrder::Acquire);
  const bool releases = stores && (both || order == MemoryOrder::Release);
  if (acquires) return releases ? cuda::memory_order_acq_rel : cuda::memory_order_acquire;
  return releases ? cuda::memory_order_release : cuda::memory_order_relaxed;
}

enum class Access { load, store, add, exchange, compare_exchange };

template <Access kAccess, cuda::thread_scope kScope, class T>
RING_INLINE bool access_at_scope(T* word, T& value, T desired, MemoryOrder order,
                                 MemoryOrder failure) {
  const cuda::atomic_ref<T, kScope> atomic(*word);
  const auto both = get_memory_order(order, true, true);
  if constexpr (kAccess == Access::load) value = atomic.load(get_memory_order(order, true, false));
  if constexpr (kAccess == Access::store)
    atomic.store(desired, get_memory_order(order, false, true));
  if constexpr (kAccess == Access::add) value = atomic.fetch_add(desired, both);
  if constexpr (kAccess == Access::exchange) value = atomic.exchange(desired, both);
  if constexpr (kAccess == Access::compare_exchange) {
    return atomic.compare_exchange_strong(value, desired, both,
                                          get_memory_order(failure, true, false));
  } else {
    return (void)both, (void)failure, true;
  }
}

/// libcu++ takes the scope as a template argument. `value` is the expected value.
template <Access kAccess, class T>
RING_INLINE CasResult<T> access(FenceScope scope, const volatile T* address, T value, T desired,
                                MemoryOrder order, MemoryOrder failure = MemoryOrder::Relaxed) {
  T* const word = const_cast<T*>(address);
  bool done;
  if (scope == FenceScope::System) {
    done =
        access_at_scope<kAccess, cuda::thread_scope_system>(word, value, desired, order, failure);
  } else if (scope == FenceScope::Device) {
    done =
        access_at_scope<kAccess, cuda::thread_scope_device>(word, value, desired, order, failure);
  } else if (scope == FenceScope::Block) {
    done = access_at_scope<kAccess, cuda::thread_scope_block>(word, value, desired, order, failure);
  } else {
    done =
        access_at_scope<kAccess, cuda::thread_scope_thread>(word, value, desired, order, failure);
  }
  return {value, done};
}

enum class Shuffle { index, down, up, butterfly };

/// Shuffles 4 bytes at a time, as the hardware does.
template <Shuffle kOperation, class T>
RING_INLINE T shuffle(T value, unsigned argument, unsigned mask) {
  static_assert(__is_trivially_copyable(T), "only a trivially copyable type can be shuffled");
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) {
    const int signed_argument = static_cast<int>(argument);
    if (kOperation == Shuffle::index) word = __shfl_sync(mask, word, signed_argument);
    if (kOperation == Shuffle::down) word = __shfl_down_sync(mask, word, argument);
    if (kOperation == Shuffle::up) word = __shfl_up_sync(mask, word, argument);
    if (kOperation == Shuffle::butterfly) word = __shfl_xor_sync(mask, word, signed_argument);
  }
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

enum class Reduction { sum, min, max };

template <Reduction kOperation, class T>
RING_INLINE T combine(T a, T b) {
  if constexpr (kOperation == Reduction::sum) {
    return static_cast<T>(a + b);
  } else {
    return (kOperation == Reduction::min ? b < a : a < b) ? b : a;
  }
}

/// Reads only from participating lanes, so partial warps and sparse masks are valid.
template <Reduction kOperation, class T>
RING_INLINE T reduce(T value, unsigned mask) {
  const unsigned lanes = __ballot_sync(mask, 1);
  if (lanes == kAllLanes) {
    for (unsigned delta = kWarpSize / 2; delta > 0; delta /= 2) {
      value = combine<kOperation>(value, shuffle<Shuffle::down>(value, delta, mask));
    }
    return shuffle<Shuffle::index>(value, 0, mask);
  }
  T total = shuffle<Shuffle::index>(value, __ffs(static_cast<int>(lanes)) - 1, mask);
  for (unsigned rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    const unsigned lane = __ffs(static_cast<int>(rest)) - 1;
    total = combine<kOperation>(total, shuffle<Shuffle::index>(value, lane, mask));
  }
  return total;
}

}  // namespace detail

class Intrinsics {
 public:
  RING_INLINE Intrinsics(uint3 thread_id, uint3 block_id, dim3 block_dim, dim3 grid_dim)
      : thread_id_(thread_id),
        block_id_(block_id),
        block_dim_(block_dim),
        grid_dim_(grid_dim),
        rank_(thread_id.x + block_dim.x * (thread_id.y + block_dim.y * thread_id.z)) {}

  RING_INLINE uint3 thread_id() const { return thread_id_; }
  RING_INLINE uint3 block_id() const { return block_id_; }
  RING_INLINE dim3 block_dim() const { return block_dim_; }
  RING_INLINE dim3 grid_dim() const { return grid_dim_; }
  RING_INLINE uint3 global_thread_id() const {
    return {block_id_.x * block_dim_.x + thread_id_.x, block_id_.y * block_dim_.y + thread_id_.y,
            block_id_.z * block_dim_.z + thread_id_.z};
  }
  RING_INLINE unsigned warp_id() const { return rank_ / kWarpSize; }
  RING_INLINE unsigned lane_id() const { return rank_ % kWarpSize; }

  RING_INLINE void sync_threads(detail::Caller caller = {}) const { detail::block_barrier(caller); }
  RING_INLINE void sync_warp(unsigned mask = kAllLanes) const { __syncwarp(mask); }
  /// Needs a cooperative launch.
  RING_INLINE void sync_grid(detail::Caller caller = {}) const { detail::grid_barrier(caller); }

  /// A compiler barrier.
  RING_INLINE void fence_thread() const { asm volatile("" ::: "memory"); }
  RING_INLINE void fence_block() const { __threadfence_block(); }
  RING_INLINE void fence_device() const { __threadfence(); }
  RING_INLINE void fence_system() const { __threadfence_system(); }
  RING_INLINE void thread_fence(FenceScope scope) const {
    if (scope == FenceScope::Thread) fence_thread();
    if (scope == FenceScope::Block) fence_block();
    if (scope == FenceScope::Device) fence_device();
    if (scope == FenceScope::System) fence_system();
  }

  // Atomics apply to words of 4 or 8 bytes in global or shared memory, and return the value read.

  template <class T>
  RING_INLINE T atomic_load(const volatile T* word, MemoryOrder order = MemoryOrder::SeqCst,
                            FenceScope scope = FenceScope::Device) const {
    return detail::access<detail::Access::load>(scope, word, T{}, T{}, order).seen;
  }
  template <class T>
  RING_INLINE void atomic_store(volatile T* word, detail::NonDeduced<T> value,
                                MemoryOrder order = MemoryOrder::SeqCst,
                                FenceScope scope = FenceScope::Device) const {
    detail::access<detail::Access::store>(scope, word, T{}, value, order);
  }
  template <class T>
  RING_INLINE T atomic_add(volatile T* word, detail::NonDeduced<T> value,
                           MemoryOrder order = MemoryOrder::SeqCst,
                           FenceScope scope = FenceScope::Device) const {
    return detail::access<detail::Access::add>(scope, word, T{}, value, order).seen;
  }
  template <class T>
  RING_INLINE T atomic_exchange(volatile T* word, detail::NonDeduced<T> value,
                                MemoryOrder order = MemoryOrder::SeqCst,
                                FenceScope scope = FenceScope::Device) const {
    return detail::access<detail::Access::exchange>(scope, word, T{}, value, order).seen;
  }
  template <class T>
  RING_INLINE CasResult<T> atomic_cas(volatile T* word, detail::NonDeduced<T> expected,
                                      detail::NonDeduced<T> desired, MemoryOrder success,
                                      MemoryOrder failure,
                                      FenceScope scope = FenceScope::Device) const {
    return detail::access<detail::Access::compare_exchange>(scope, word, expected, desired, success,
                                                            failure);
  }
  template <class T>
  RING_INLINE CasResult<T> atomic_cas(volatile T* word, detail::NonDeduced<T> expected,
                                      detail::NonDeduced<T> desired,
                                      MemoryOrder order = MemoryOrder::SeqCst,
                                      FenceScope scope = FenceScope::Device) const {
    return atomic_cas(word, expected, desired, order, order, scope);
  }

  // Each also takes the word itself, as std::atomic_ref does.

  template <class T, class... Rest, detail::Requires<detail::kIsWord<T>> = 0>
  RING_INLINE auto atomic_load(T& word, Rest... rest) const {
    return atomic_load(&word, rest...);
  }
  template <class T, class... Rest, detail::Requires<detail::kIsWord<T>> = 0>
  RING_INLINE auto atomic_store(T& word, Rest... rest) const {
    return atomic_store(&word, rest...);
  }
  template <class T, class... Rest, detail::Requires<detail::kIsWord<T>> = 0>
  RING_INLINE auto atomic_add(T& word, Rest... rest) const {
    return atomic_add(&word, rest...);
  }
  template <class T, class... Rest, detail::Requires<detail::kIsWord<T>> = 0>
  RING_INLINE auto atomic_exchange(T& word, Rest... rest) const {
    return atomic_exchange(&word, rest...);
  }
  template <class T, class... Rest, detail::Requires<detail::kIsWord<T>> = 0>
  RING_INLINE auto atomic_cas(T& word, Rest... rest) const {
    return atomic_cas(&word, rest...);
  }

  // Every lane in `mask` that exists must make the same call.

  template <class T>
  RING_INLINE T warp_shuffle(T value, unsigned lane, unsigned mask = kAllLanes) const {
    return detail::shuffle<detail::Shuffle::index>(value, lane, mask);
  }
  template <class T>
  RING_INLINE T warp_shuffle_down(T value, unsigned delta, unsigned mask = kAllLanes) const {
    return detail::shuffle<detail::Shuffle::down>(value, delta, mask);
  }
  template <class T>
  RING_INLINE T warp_shuffle_up(T value, unsigned delta, unsigned mask = kAllLanes) const {
    return detail::shuffle<detail::Shuffle::up>(value, delta, mask);
  }
  template <class T>
  RING_INLINE T warp_shuffle_xor(T value, unsigned lane_bits, unsigned mask = kAllLanes) const {
    return detail::shuffle<detail::Shuffle::butterfly>(value, lane_bits, mask);
  }

  RING_INLINE unsigned warp_ballot(bool predicate, unsigned mask = kAllLanes) const {
    return __ballot_sync(mask, predicate);
  }
  RING_INLINE bool warp_all(bool predicate, unsigned mask = kAllLanes) const {
    return __all_sync(mask, predicate) != 0;
  }
  RING_INLINE bool warp_any(bool predicate, unsigned mask = kAllLanes) const {
    return __any_sync(mask, predicate) != 0;
  }

  // Every participating lane gets the result.

  template <class T>
  RING_INLINE T warp_reduce_sum(T value, unsigned mask = kAllLanes) const {
    return detail::reduce<detail::Reduction::sum>(value, mask);
  }
  template <class T>
  RING_INLINE T warp_reduce_min(T value, unsigned mask = kAllLanes) const {
    return detail::reduce<detail::Reduction::min>(value, mask);
  }
  template <class T>
  RING_INLINE T warp_reduce_max(T value, unsigned mask = kAllLanes) const {
    return detail::reduce<detail::Reduction::max>(value, mask);
  }

 private:
  uint3 thread_id_, block_id_;
  dim3 block_dim_, grid_dim_;
  unsigned rank_;
};

}  // namespace ring
