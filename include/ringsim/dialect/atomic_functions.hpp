// atomicAdd and the other relaxed atomic functions, at block, device and system scope.
//
// Each accepts exactly the types that CUDA's accepts, so a source may add overloads of its own,
// such as atomicMax for float.
#pragma once

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/vectors.hpp>
#include <ringsim/dialect/words.hpp>

namespace ring::dialect {

template <class T>
inline constexpr abi::Update kAdd = Floating<T> ? abi::Update::add_float : abi::Update::add;
template <class T>
inline constexpr abi::Update kMin = Floating<T>           ? abi::Update::min_float
                                    : std::is_signed_v<T> ? abi::Update::min_signed
                                                          : abi::Update::min_unsigned;
template <class T>
inline constexpr abi::Update kMax = Floating<T>           ? abi::Update::max_float
                                    : std::is_signed_v<T> ? abi::Update::max_signed
                                                          : abi::Update::max_unsigned;

/// The compiler's bounds check allows `&row[size]`, so an access through such an address needs
/// this. Pointer arithmetic from the start of an array may leave it, and has a known maximum size.
RINGSIM_INLINE void check_subscript([[maybe_unused]] const volatile void* address) {
#if defined(RINGSIM_INSTRUMENTED) && !defined(__clang__) && __GNUC__ >= 16
  const void* element = const_cast<const void*>(address);
  if (__builtin_object_size(element, 1) == ~0UL && __builtin_dynamic_object_size(element, 1) == 0)
    ringsim_fail_subscript(address);
#endif
}

template <class T>
RINGSIM_INLINE T update_relaxed(volatile T* address, abi::Update operation, T operand,
                                abi::Scope scope) {
  check_subscript(address);
  return from_word<T>(
      update_word(address, to_word(operand), {sizeof(T), abi::Order::relaxed, scope}, operation));
}

/// If it fails, `expected` becomes the value that it read.
template <class T>
RINGSIM_INLINE bool compare_exchange(volatile void* address, T& expected, T desired, abi::Mode mode,
                                     abi::Order on_failure) {
  check_subscript(address);
  const abi::Word expected_bits = to_word(expected);
  const abi::Word actual_bits =
      ringsim_compare_exchange(address, expected_bits, to_word(desired), mode, on_failure);
  if (actual_bits != expected_bits) expected = from_word<T>(actual_bits);
  return actual_bits == expected_bits;
}

}  // namespace ring::dialect

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define RINGSIM_ATOMIC(name, scope, operation, operand, ...)                   \
  template <ring::dialect::OneOf<__VA_ARGS__> T>                               \
  RINGSIM_INLINE T name(T* address, ring::dialect::NonDeduced<T> value) {      \
    return ring::dialect::update_relaxed<T>(address, ring::operation, operand, \
                                            ring::abi::Scope::scope);          \
  }

#define RINGSIM_ATOMICS(suffix, scope, NarrowestCas)                                              \
  RINGSIM_ATOMIC(atomicAdd##suffix, scope, dialect::kAdd<T>, value, int, unsigned,                \
                 unsigned long long, float, double)                                               \
  RINGSIM_ATOMIC(atomicSub##suffix, scope, abi::Update::add, 0U - value, int, unsigned)           \
  RINGSIM_ATOMIC(atomicExch##suffix, scope, abi::Update::exchange, value, int, unsigned,          \
                 unsigned long long, float)                                                       \
  RINGSIM_ATOMIC(atomicMin##suffix, scope, dialect::kMin<T>, value, int, unsigned, long long,     \
                 unsigned long long)                                                              \
  RINGSIM_ATOMIC(atomicMax##suffix, scope, dialect::kMax<T>, value, int, unsigned, long long,     \
                 unsigned long long)                                                              \
  RINGSIM_ATOMIC(atomicInc##suffix, scope, abi::Update::increment, value, unsigned)               \
  RINGSIM_ATOMIC(atomicDec##suffix, scope, abi::Update::decrement, value, unsigned)               \
  RINGSIM_ATOMIC(atomicAnd##suffix, scope, abi::Update::bit_and, value, int, unsigned, long long, \
                 unsigned long long)                                                              \
  RINGSIM_ATOMIC(atomicOr##suffix, scope, abi::Update::bit_or, value, int, unsigned, long long,   \
                 unsigned long long)                                                              \
  RINGSIM_ATOMIC(atomicXor##suffix, scope, abi::Update::bit_xor, value, int, unsigned, long long, \
                 unsigned long long)                                                              \
                                                                                                  \
  template <ring::dialect::OneOf<int, unsigned, unsigned long long, NarrowestCas> T>              \
  RINGSIM_INLINE T atomicCAS##suffix(T* address, ring::dialect::NonDeduced<T> expected,           \
                                     ring::dialect::NonDeduced<T> desired) {                      \
    constexpr auto kRelaxed = ring::abi::Order::relaxed;                                          \
    ring::dialect::compare_exchange(address, expected, desired,                                   \
                                    {sizeof(T), kRelaxed, ring::abi::Scope::scope}, kRelaxed);    \
    return expected;                                                                              \
  }                                                                                               \
                                                                                                  \
  /* A vector is atomic element by element. */                                                    \
  template <ring::dialect::OneOf<float2, float4> T>                                               \
  RINGSIM_INLINE T atomicAdd##suffix(T* address, ring::dialect::NonDeduced<T> value) {            \
    value.x = atomicAdd##suffix(&address->x, value.x);                                            \
    value.y = atomicAdd##suffix(&address->y, value.y);                                            \
    if constexpr (__is_same(T, float4)) {                                                         \
      value.z = atomicAdd##suffix(&address->z, value.z);                                          \
      value.w = atomicAdd##suffix(&address->w, value.w);                                          \
    }                                                                                             \
    return value;                                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_ATOMICS(_block, block, unsigned)
RINGSIM_ATOMICS(, device, unsigned short)
RINGSIM_ATOMICS(_system, system, unsigned)

#undef RINGSIM_ATOMICS
#undef RINGSIM_ATOMIC
