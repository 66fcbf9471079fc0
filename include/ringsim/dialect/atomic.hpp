// libcu++'s atomics: cuda::atomic, cuda::atomic_ref and fences.
#pragma once

#include <ringsim/dialect/libcudacxx.hpp>

namespace cuda {
namespace std {

enum thread_scope {
  thread_scope_system,
  thread_scope_device,
  thread_scope_block,
  thread_scope_thread,
};

enum class memory_order { relaxed, consume, acquire, release, acq_rel, seq_cst };
inline constexpr memory_order memory_order_relaxed = memory_order::relaxed;
inline constexpr memory_order memory_order_consume = memory_order::consume;
inline constexpr memory_order memory_order_acquire = memory_order::acquire;
inline constexpr memory_order memory_order_release = memory_order::release;
inline constexpr memory_order memory_order_acq_rel = memory_order::acq_rel;
inline constexpr memory_order memory_order_seq_cst = memory_order::seq_cst;

}  // namespace std

using std::memory_order;
using std::memory_order_acq_rel;
using std::memory_order_acquire;
using std::memory_order_consume;
using std::memory_order_relaxed;
using std::memory_order_release;
using std::memory_order_seq_cst;
using std::thread_scope;
using enum std::thread_scope;

}  // namespace cuda

namespace ring::dialect {

using MemoryOrder = cuda::memory_order;

RINGSIM_INLINE constexpr abi::Scope to_abi_scope(cuda::thread_scope scope) {
  return static_cast<abi::Scope>(cuda::thread_scope_thread - scope);
}
RINGSIM_INLINE constexpr abi::Order to_abi_order(MemoryOrder order) {
  return to_abi_order(static_cast<int>(order));
}
static_assert(to_abi_scope(cuda::thread_scope_block) == abi::Scope::block &&
              to_abi_scope(cuda::thread_scope_system) == abi::Scope::system &&
              to_abi_order(MemoryOrder::consume) == abi::Order::acquire &&
              to_abi_order(MemoryOrder::release) == abi::Order::release &&
              to_abi_order(MemoryOrder::seq_cst) == abi::Order::seq_cst);

/// The memory order of a failed compare-and-swap, which only reads.
RINGSIM_INLINE constexpr MemoryOrder get_failure_order(MemoryOrder order) {
  if (order == MemoryOrder::release) return MemoryOrder::relaxed;
  return order == MemoryOrder::acq_rel ? MemoryOrder::acquire : order;
}

/// The type that can be added to a T, and the scale of one unit.
template <class T>
struct Difference {
  using Type = T;
  static constexpr int kSize = 1;
};
template <class T>
struct Difference<T*> {
  using Type = long;
  static constexpr long kSize = sizeof(T);
};
template <>
struct Difference<void*> : Difference<char*> {};
template <>
struct Difference<const void*> : Difference<char*> {};

template <class T>
concept Addable = Integer<T> || Floating<T> || std::is_pointer_v<T>;

/// The operations that an atomic and an atomic_ref share. `Storage::get_address` locates the
/// object. The members are const volatile, so that they can be called with any qualification.
template <class Storage, class T, cuda::thread_scope kScope>
class Atomic : protected Storage {
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "ringsim does not simulate atomics whose size is not 1, 2, 4 or 8 bytes");
  static constexpr MemoryOrder kDefaultOrder = MemoryOrder::seq_cst;

 public:
  using value_type = T;
  using difference_type = typename Difference<T>::Type;
  static constexpr bool is_always_lock_free = true;

  using Storage::Storage;

  RINGSIM_INLINE bool is_lock_free() const volatile { return true; }

  RINGSIM_INLINE T load(MemoryOrder order = kDefaultOrder) const volatile {
    return from_word<T>(ringsim_load(this->get_address(), make_mode(order)));
  }
  RINGSIM_INLINE void store(T value, MemoryOrder order = kDefaultOrder) const volatile {
    ringsim_store(get_writable_address(), to_word(value), make_mode(order));
  }
  RINGSIM_INLINE T exchange(T value, MemoryOrder order = kDefaultOrder) const volatile {
    return apply_update(abi::Update::exchange, to_word(value), order);
  }
  RINGSIM_INLINE operator T() const volatile { return load(); }

  RINGSIM_INLINE bool compare_exchange_strong(T& expected, T desired, MemoryOrder success,
                                              MemoryOrder failure) const volatile {
    return compare_exchange(get_writable_address(), expected, desired, make_mode(success),
                            to_abi_order(failure));
  }
  RINGSIM_INLINE bool compare_exchange_strong(T& expected, T desired,
                                              MemoryOrder order = kDefaultOrder) const volatile {
    return compare_exchange_strong(expected, desired, order, get_failure_order(order));
  }
  /// As on a GPU, it never fails spuriously.
  template <class... Orders>
  RINGSIM_INLINE bool compare_exchange_weak(T& expected, T desired, Orders... orders) const
      volatile {
    return compare_exchange_strong(expected, desired, orders...);
  }

  /// A GPU waits by polling, so notification does nothing.
  RINGSIM_INLINE void wait(T old, MemoryOrder order = kDefaultOrder) const volatile {
    while (ringsim_load(this->get_address(), make_mode(order)) == to_word(old)) {
    }
  }
  RINGSIM_INLINE void notify_one() const volatile {}
  RINGSIM_INLINE void notify_all() const volatile {}

  // clang-format off
  RINGSIM_INLINE T fetch_add(difference_type operand, MemoryOrder order = kDefaultOrder) const volatile
      requires Addable<T> {
    return apply_update(kAdd<T>, to_word<difference_type>(operand * Difference<T>::kSize), order);
  }
  RINGSIM_INLINE T fetch_sub(difference_type operand, MemoryOrder order = kDefaultOrder) const volatile
      requires Addable<T> {
    return fetch_add(static_cast<difference_type>(-operand), order);
  }
  RINGSIM_INLINE T fetch_and(T value, MemoryOrder order = kDefaultOrder) const volatile
      requires Integer<T> {
    return apply_update(abi::Update::bit_and, to_word(value), order);
  }
  RINGSIM_INLINE T fetch_or(T value, MemoryOrder order = kDefaultOrder) const volatile
      requires Integer<T> {
    return apply_update(abi::Update::bit_or, to_word(value), order);
  }
  RINGSIM_INLINE T fetch_xor(T value, MemoryOrder order = kDefaultOrder) const volatile
      requires Integer<T> {
    return apply_update(abi::Update::bit_xor, to_word(value), order);
  }
  RINGSIM_INLINE T fetch_min(T value, MemoryOrder order = kDefaultOrder) const volatile
      requires Integer<T> || Floating<T> {
    return apply_update(kMin<T>, to_word(value), order);
  }
  RINGSIM_INLINE T fetch_max(T value, MemoryOrder order = kDefaultOrder) const volatile
      requires Integer<T> || Floating<T> {
    return apply_update(kMax<T>, to_word(value), order);
  }
  // clang-format on

  RINGSIM_INLINE T operator++(int) const volatile { return fetch_add(1); }
  RINGSIM_INLINE T operator--(int) const volatile { return fetch_sub(1); }
  RINGSIM_INLINE T operator++() const volatile { return fetch_add(1) + 1; }
  RINGSIM_INLINE T operator--() const volatile { return fetch_sub(1) - 1; }
  RINGSIM_INLINE T operator+=(difference_type operand) const volatile {
    return fetch_add(operand) + operand;
  }
  RINGSIM_INLINE T operator-=(difference_type operand) const volatile {
    return fetch_sub(operand) - operand;
  }
  RINGSIM_INLINE T operator&=(T value) const volatile { return fetch_and(value) & value; }
  RINGSIM_INLINE T operator|=(T value) const volatile { return fetch_or(value) | value; }
  RINGSIM_INLINE T operator^=(T value) const volatile { return fetch_xor(value) ^ value; }

 private:
  RINGSIM_INLINE volatile void* get_writable_address() const volatile {
    static_assert(Storage::kIsWritable, "an atomic_ref to a const object cannot modify it");
    return this->get_address();
  }
  RINGSIM_INLINE static abi::Mode make_mode(MemoryOrder order) {
    return {sizeof(T), to_abi_order(order), to_abi_scope(kScope)};
  }
  RINGSIM_INLINE T apply_update(abi::Update operation, abi::Word operand, MemoryOrder order) const
      volatile {
    return from_word<T>(update_word(get_writable_address(), operand, make_mode(order), operation));
  }
};

/// Its default constructor is trivial, so that a __shared__ atomic needs no initialiser.
template <class T>
class OwnedStorage {
 public:
  OwnedStorage() = default;
  RINGSIM_INLINE constexpr OwnedStorage(T value) : value_(value) {}
  OwnedStorage(const OwnedStorage&) = delete;
  OwnedStorage& operator=(const OwnedStorage&) = delete;

 protected:
  static constexpr bool kIsWritable = true;
  RINGSIM_INLINE volatile void* get_address() const volatile { return const_cast<T*>(&value_); }

 private:
  // libcu++ stores a value of 1 or 2 bytes in the low part of a 32-bit word.
  alignas(sizeof(T) < 4 ? 4 : sizeof(T)) T value_;
};

template <class T, bool kIsConst>
class ReferencedStorage {
 public:
  RINGSIM_INLINE explicit ReferencedStorage(const volatile T& object)
      : object_(const_cast<T*>(&object)) {}

 protected:
  static constexpr bool kIsWritable = !kIsConst;
  /// The pointer itself is not volatile, and must not be read as if it were.
  RINGSIM_INLINE volatile void* get_address() const volatile {
    return const_cast<const ReferencedStorage*>(this)->object_;
  }

 private:
  T* object_;
};

}  // namespace ring::dialect

namespace cuda {

// Hides a member of Atomic behind one that is not const.
#define RINGSIM_MUTATOR(name, Operand)                                         \
  template <class... Arguments>                                                \
  RINGSIM_INLINE auto name(Operand operand, Arguments... arguments) volatile { \
    return atomic::Atomic::name(operand, arguments...);                        \
  }

template <class T, thread_scope kScope = thread_scope_system>
struct atomic : ring::dialect::Atomic<ring::dialect::OwnedStorage<T>, T, kScope> {
  atomic() = default;
  RINGSIM_INLINE constexpr atomic(T value) : atomic::Atomic(value) {}

  RINGSIM_INLINE T operator=(T value) { return this->store(value), value; }
  RINGSIM_INLINE T operator=(T value) volatile { return this->store(value), value; }

  // clang-format off
  RINGSIM_MUTATOR(store, T) RINGSIM_MUTATOR(exchange, T)
  RINGSIM_MUTATOR(fetch_add, typename atomic::difference_type)
  RINGSIM_MUTATOR(fetch_sub, typename atomic::difference_type)
  RINGSIM_MUTATOR(fetch_and, T) RINGSIM_MUTATOR(fetch_or, T) RINGSIM_MUTATOR(fetch_xor, T)
  RINGSIM_MUTATOR(fetch_min, T) RINGSIM_MUTATOR(fetch_max, T)
  // clang-format on
};
#undef RINGSIM_MUTATOR

template <class Object, thread_scope kScope = thread_scope_system,
          class T = ::std::remove_cv_t<Object>>
struct atomic_ref
    : ring::dialect::Atomic<ring::dialect::ReferencedStorage<T, ::std::is_const_v<Object>>, T,
                            kScope> {
  static constexpr unsigned long required_alignment = sizeof(T);

  RINGSIM_INLINE explicit atomic_ref(Object& object) : atomic_ref::Atomic(object) {}
  atomic_ref(const atomic_ref&) = default;
  atomic_ref& operator=(const atomic_ref&) = delete;

  RINGSIM_INLINE T operator=(T value) const { return this->store(value), value; }
};

RINGSIM_INLINE void atomic_thread_fence(memory_order order,
                                        thread_scope scope = thread_scope_system) {
  ring::dialect::issue_fence(ring::dialect::to_abi_order(order),
                             ring::dialect::to_abi_scope(scope));
}

RINGSIM_INLINE void atomic_signal_fence(memory_order) { __asm__ volatile("" ::: "memory"); }

}  // namespace cuda
