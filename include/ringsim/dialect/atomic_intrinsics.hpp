// The __nv_atomic functions, which take a memory order and a scope and need no header. Each accepts
// the types and orders that nvcc accepts.
#pragma once

#include <ringsim/dialect/atomic_functions.hpp>

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST,
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM,
  __NV_THREAD_SCOPE_CLUSTER RINGSIM_REFUSED("thread block clusters"),
};

namespace ring::dialect {

/// `index` is that of std::memory_order, and consume maps to acquire. A switch could be compiled to
/// a table lookup, which would be instrumented.
RINGSIM_INLINE constexpr abi::Order to_abi_order(int index) {
  return static_cast<abi::Order>(index <= __NV_ATOMIC_CONSUME ? index : index - 1);
}

RINGSIM_INLINE void issue_fence(abi::Order order, abi::Scope scope) {
  if (order != abi::Order::relaxed && scope != abi::Scope::thread) ringsim_fence(order, scope);
}

/// Not constexpr, so that a call makes a constant expression invalid.
void memory_order_is_invalid_for_this_operation();

/// A memory order argument, which must be a constant that is not one of `kInvalid`.
template <int... kInvalid>
struct ConstantOrder {
  consteval ConstantOrder(int index) : value(to_abi_order(index)) {
    if (((index == kInvalid) || ...)) memory_order_is_invalid_for_this_operation();
  }
  abi::Order value;
};
using AnyOrder = ConstantOrder<>;
using LoadOrder = ConstantOrder<__NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL>;
using StoreOrder = ConstantOrder<__NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_ACQ_REL>;

template <class T>
concept AtomicObject = __is_same(T, std::remove_cv_t<T>) && sizeof(T) == sizeof(Bits<T>);
template <class T>
concept AtomicScalar = AtomicObject<T> && std::is_integral_v<T>;
template <class T>
concept AtomicInteger = AtomicObject<T> && Integer<T> && sizeof(T) >= 4;
template <class T>
concept AtomicSummand = OneOf<T, int, unsigned, unsigned long, unsigned long long, float, double>;

template <class T>
RINGSIM_INLINE abi::Mode make_mode(abi::Order order, int scope) {
  return {sizeof(T), order, static_cast<abi::Scope>(scope)};
}

template <class T>
RINGSIM_INLINE T load_atomically(const T* address, abi::Order order, int scope) {
  return from_word<T>(ringsim_load(address, make_mode<T>(order, scope)));
}

template <class T>
RINGSIM_INLINE T fetch_and_update(T* address, abi::Update operation, NonDeduced<T> operand,
                                  abi::Order order, int scope) {
  return from_word<T>(
      update_word(address, to_word(operand), make_mode<T>(order, scope), operation));
}

}  // namespace ring::dialect

// The functions with the suffix _n pass values, and the generic ones pass pointers to them.

template <ring::dialect::AtomicScalar T>
RINGSIM_INLINE T __nv_atomic_load_n(T* address, ring::dialect::LoadOrder order,
                                    int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return ring::dialect::load_atomically(address, order.value, scope);
}
template <ring::dialect::AtomicObject T>
RINGSIM_INLINE void __nv_atomic_load(T* address, T* result, ring::dialect::LoadOrder order,
                                     int scope = __NV_THREAD_SCOPE_SYSTEM) {
  *result = ring::dialect::load_atomically(address, order.value, scope);
}

template <ring::dialect::AtomicObject T>
RINGSIM_INLINE void __nv_atomic_store(T* address, const T* value, ring::dialect::StoreOrder order,
                                      int scope = __NV_THREAD_SCOPE_SYSTEM) {
  ringsim_store(address, ring::dialect::to_word(*value),
                ring::dialect::make_mode<T>(order.value, scope));
}
template <ring::dialect::AtomicScalar T>
RINGSIM_INLINE void __nv_atomic_store_n(T* address, ring::dialect::NonDeduced<T> value,
                                        ring::dialect::StoreOrder order,
                                        int scope = __NV_THREAD_SCOPE_SYSTEM) {
  __nv_atomic_store(address, &value, order, scope);
}

template <ring::dialect::AtomicObject T>
RINGSIM_INLINE void __nv_atomic_exchange(T* address, const T* value, T* result,
                                         ring::dialect::AnyOrder order,
                                         int scope = __NV_THREAD_SCOPE_SYSTEM) {
  *result = ring::dialect::fetch_and_update(address, ring::abi::Update::exchange, *value,
                                            order.value, scope);
}

template <ring::dialect::AtomicObject T>
RINGSIM_INLINE bool __nv_atomic_compare_exchange(T* address, T* expected, const T* desired,
                                                 bool /*weak*/, ring::dialect::AnyOrder success,
                                                 ring::dialect::AnyOrder failure,
                                                 int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return ring::dialect::compare_exchange(address, *expected, *desired,
                                         ring::dialect::make_mode<T>(success.value, scope),
                                         failure.value);
}
template <ring::dialect::AtomicScalar T>
RINGSIM_INLINE bool __nv_atomic_compare_exchange_n(T* address, T* expected,
                                                   ring::dialect::NonDeduced<T> desired, bool weak,
                                                   ring::dialect::AnyOrder success,
                                                   ring::dialect::AnyOrder failure,
                                                   int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange(address, expected, &desired, weak, success, failure, scope);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define RINGSIM_UPDATE(Result, name, Concept, operation, operand)                                \
  template <ring::dialect::Concept T>                                                            \
  RINGSIM_INLINE Result __nv_atomic_##name(T* address, ring::dialect::NonDeduced<T> value,       \
                                           ring::dialect::AnyOrder order,                        \
                                           int scope = __NV_THREAD_SCOPE_SYSTEM) {               \
    return static_cast<Result>(                                                                  \
        ring::dialect::fetch_and_update(address, ring::operation, operand, order.value, scope)); \
  }
#define RINGSIM_UPDATES(name, ...)             \
  RINGSIM_UPDATE(T, fetch_##name, __VA_ARGS__) \
  RINGSIM_UPDATE(void, name, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
RINGSIM_UPDATE(T, exchange_n, AtomicScalar, abi::Update::exchange, value)
RINGSIM_UPDATES(add, AtomicSummand, dialect::kAdd<T>, value)
RINGSIM_UPDATES(sub, AtomicSummand, dialect::kAdd<T>, -value)
RINGSIM_UPDATES(min, AtomicInteger, dialect::kMin<T>, value)
RINGSIM_UPDATES(max, AtomicInteger, dialect::kMax<T>, value)
RINGSIM_UPDATES(and, AtomicInteger, abi::Update::bit_and, value)
RINGSIM_UPDATES(or, AtomicInteger, abi::Update::bit_or, value)
RINGSIM_UPDATES(xor, AtomicInteger, abi::Update::bit_xor, value)
#undef RINGSIM_UPDATES
#undef RINGSIM_UPDATE

RINGSIM_INLINE void __nv_atomic_thread_fence(ring::dialect::AnyOrder order,
                                             int scope = __NV_THREAD_SCOPE_SYSTEM) {
  ring::dialect::issue_fence(order.value, static_cast<ring::abi::Scope>(scope));
}
