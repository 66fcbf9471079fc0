// The atomics of cuda::std, which have system scope and the interface of <atomic>.
#pragma once

#include <ringsim/dialect/atomic.hpp>

namespace cuda::std {

template <class T>
struct atomic : cuda::atomic<T> {
  using cuda::atomic<T>::atomic;
  using cuda::atomic<T>::operator=;
  void fetch_min() = delete;
  void fetch_max() = delete;
};

template <class T>
struct atomic_ref : cuda::atomic_ref<T> {
  RINGSIM_INLINE explicit atomic_ref(T& object) : cuda::atomic_ref<T>(object) {}
  using cuda::atomic_ref<T>::operator=;
  void fetch_min() = delete;
  void fetch_max() = delete;
};

using atomic_bool = atomic<bool>;
using atomic_char = atomic<char>;
using atomic_schar = atomic<signed char>;
using atomic_uchar = atomic<unsigned char>;
using atomic_short = atomic<short>;
using atomic_ushort = atomic<unsigned short>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_int8_t = atomic<int8_t>;
using atomic_uint8_t = atomic<uint8_t>;
using atomic_int16_t = atomic<int16_t>;
using atomic_uint16_t = atomic<uint16_t>;
using atomic_int32_t = atomic<int32_t>;
using atomic_uint32_t = atomic<uint32_t>;
using atomic_int64_t = atomic<int64_t>;
using atomic_uint64_t = atomic<uint64_t>;
using atomic_intptr_t = atomic<intptr_t>;
using atomic_uintptr_t = atomic<uintptr_t>;
using atomic_size_t = atomic<size_t>;
using atomic_ptrdiff_t = atomic<ptrdiff_t>;

class atomic_flag {
 public:
  atomic_flag() = default;
  RINGSIM_INLINE constexpr atomic_flag(bool set) : word_(set) {}

  RINGSIM_INLINE bool test(memory_order order = memory_order_seq_cst) const {
    return word_.load(order) != 0;
  }
  RINGSIM_INLINE bool test_and_set(memory_order order = memory_order_seq_cst) {
    return word_.exchange(1, order) != 0;
  }
  RINGSIM_INLINE void clear(memory_order order = memory_order_seq_cst) { word_.store(0, order); }
  RINGSIM_INLINE void wait(bool old, memory_order order = memory_order_seq_cst) const {
    word_.wait(old, order);
  }
  RINGSIM_INLINE void notify_one() {}
  RINGSIM_INLINE void notify_all() {}

 private:
  cuda::atomic<unsigned> word_;
};

#define LIBCUDACXX_ATOMIC_FLAG_INIT {false}
#define LIBCUDACXX_ATOMIC_VAR_INIT(value) {value}

using cuda::atomic_signal_fence;
RINGSIM_INLINE void atomic_thread_fence(memory_order order) {
  cuda::atomic_thread_fence(order, thread_scope_system);
}

template <class T>
RINGSIM_INLINE void atomic_init(atomic<T>* object, ring::dialect::NonDeduced<T> value) {
  object->store(value, memory_order_relaxed);
}

// The non-member form of each member function, with and without explicit memory orders.
#define RINGSIM_NON_MEMBER(prefix, name)                                                \
  template <class Atomic, class... Arguments>                                           \
  RINGSIM_INLINE auto prefix##name(Atomic* object, Arguments... arguments) {            \
    return object->name(arguments...);                                                  \
  }                                                                                     \
  template <class Atomic, class... Arguments>                                           \
  RINGSIM_INLINE auto prefix##name##_explicit(Atomic* object, Arguments... arguments) { \
    return object->name(arguments...);                                                  \
  }
#define RINGSIM_COMPARE_EXCHANGE(suffix)                                            \
  template <class Atomic, class T, class... Arguments>                              \
  RINGSIM_INLINE bool atomic_compare_exchange_##suffix(Atomic* object, T* expected, \
                                                       Arguments... arguments) {    \
    return object->compare_exchange_strong(*expected, arguments...);                \
  }
// clang-format off
RINGSIM_NON_MEMBER(atomic_, load) RINGSIM_NON_MEMBER(atomic_, store)
RINGSIM_NON_MEMBER(atomic_, exchange) RINGSIM_NON_MEMBER(atomic_, wait)
RINGSIM_NON_MEMBER(atomic_, fetch_add) RINGSIM_NON_MEMBER(atomic_, fetch_sub)
RINGSIM_NON_MEMBER(atomic_, fetch_and) RINGSIM_NON_MEMBER(atomic_, fetch_or)
RINGSIM_NON_MEMBER(atomic_, fetch_xor) RINGSIM_NON_MEMBER(atomic_, is_lock_free)
RINGSIM_NON_MEMBER(atomic_, notify_one) RINGSIM_NON_MEMBER(atomic_, notify_all)
RINGSIM_NON_MEMBER(atomic_flag_, test) RINGSIM_NON_MEMBER(atomic_flag_, test_and_set)
RINGSIM_NON_MEMBER(atomic_flag_, clear) RINGSIM_NON_MEMBER(atomic_flag_, wait)
RINGSIM_COMPARE_EXCHANGE(strong) RINGSIM_COMPARE_EXCHANGE(strong_explicit)
RINGSIM_COMPARE_EXCHANGE(weak) RINGSIM_COMPARE_EXCHANGE(weak_explicit)
// clang-format on
#undef RINGSIM_COMPARE_EXCHANGE
#undef RINGSIM_NON_MEMBER

}  // namespace cuda::std
