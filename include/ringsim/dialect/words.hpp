// Conversions to and from the ABI's 64-bit word, and the concepts that constrain CUDA's functions.
#pragma once

#include <type_traits>

#include <source_location>

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/qualifiers.hpp>

namespace ring::dialect {

template <class T, class... Choices>
concept OneOf = (__is_same(T, Choices) || ...);

template <class T>
concept Floating = OneOf<T, float, double>;

template <class T>
concept Integer = std::is_integral_v<T> && !OneOf<T, bool>;

/// A parameter that converts to T and takes no part in deducing it.
template <class T>
using NonDeduced = std::type_identity_t<T>;

/// The unsigned integer of T's size.
template <class T>
using Bits = std::conditional_t<sizeof(T) <= 2,
                                std::conditional_t<sizeof(T) == 1, unsigned char, unsigned short>,
                                std::conditional_t<sizeof(T) == 4, unsigned, abi::Word>>;

template <class T>
RINGSIM_INLINE abi::Word to_word(T value) {
  return __builtin_bit_cast(Bits<T>, value);
}

template <class T>
RINGSIM_INLINE T from_word(abi::Word word) {
  return __builtin_bit_cast(T, static_cast<Bits<T>>(word));
}

RINGSIM_INLINE abi::Word update_word(volatile void* address, abi::Word operand, abi::Mode mode,
                                     abi::Update update) {
  return ringsim_use_result(
      ringsim_update(address, operand, {mode.bytes, mode.order, mode.scope, true}, update));
}

#ifdef __clang__
#define RINGSIM_COLUMN __builtin_COLUMN()
#else
#define RINGSIM_COLUMN ::std::source_location::current().column()
#endif

/// As a default argument, the source location of the call.
RINGSIM_INLINE constexpr abi::BarrierLocation get_call_location(const char* file = __builtin_FILE(),
                                                                unsigned line = __builtin_LINE(),
                                                                unsigned column = RINGSIM_COLUMN) {
  return {file, line, column};
}

}  // namespace ring::dialect
