// Conversions and arithmetic in each of the four rounding modes, and reinterpretations of bits.
#pragma once

#include <fenv.h>  // NOLINT(modernize-deprecated-headers)

#include <ringsim/dialect/words.hpp>

namespace ring::dialect {

/// Sets the rounding mode for one operation. No thread switch can occur during it.
template <int kMode>
struct Rounding {
  /// Prevents the compiler from folding the operation, or moving it across a mode change.
  template <class T>
  RINGSIM_INLINE static T make_opaque(T value) {
    if constexpr (kMode != FE_TONEAREST) {
      Bits<T> bits = __builtin_bit_cast(Bits<T>, value);
      __asm__ volatile("" : "+r"(bits) : : "memory");
      return __builtin_bit_cast(T, bits);
    }
    return value;
  }

  /// All operands are computed before the mode changes. Returns the first.
  template <class T, class... Others>
  RINGSIM_INLINE static T enter(T operand, Others... others) {
    (make_opaque(operand), ..., make_opaque(others));
    if constexpr (kMode != FE_TONEAREST) fesetround(kMode);
    return make_opaque(operand);
  }

  template <class T>
  RINGSIM_INLINE static T leave(T result) {
    result = make_opaque(result);
    if constexpr (kMode != FE_TONEAREST) fesetround(FE_TONEAREST);
    return result;
  }
};

/// Converts an integral value as PTX's cvt does: it saturates, and NaN gives zero from float to 32
/// bits or fewer and otherwise the top bit alone.
template <class Result, class Source>
RINGSIM_INLINE Result saturate(Source integral) {
  constexpr auto kTopBit = static_cast<Result>(1ULL << (8 * sizeof(Result) - 1));
  constexpr Result kLowest = std::is_signed_v<Result> ? kTopBit : 0;
  constexpr auto kHighest = static_cast<Result>(~kLowest);
  if (__builtin_isnan(integral)) return sizeof(Source) == 8 || sizeof(Result) == 8 ? kTopBit : 0;
  if (integral <= static_cast<Source>(kLowest)) return kLowest;
  if (integral >= static_cast<Source>(kHighest)) return kHighest;
  return static_cast<Result>(integral);
}

}  // namespace ring::dialect

/// Expands `define(suffix, mode, integral, ...)` for each mode. `integral` rounds to an integer.
#define RINGSIM_FOR_EACH_ROUNDING(define, ...)                                              \
  define(rn, FE_TONEAREST, rint, __VA_ARGS__) define(rz, FE_TOWARDZERO, trunc, __VA_ARGS__) \
      define(ru, FE_UPWARD, ceil, __VA_ARGS__) define(rd, FE_DOWNWARD, floor, __VA_ARGS__)

#define RINGSIM_TO_INTEGER(suffix, mode, integral, name, Result)        \
  RINGSIM_INLINE Result __float2##name##_##suffix(float x) {            \
    return ring::dialect::saturate<Result>(__builtin_##integral##f(x)); \
  }                                                                     \
  RINGSIM_INLINE Result __double2##name##_##suffix(double x) {          \
    return ring::dialect::saturate<Result>(__builtin_##integral(x));    \
  }
RINGSIM_FOR_EACH_ROUNDING(RINGSIM_TO_INTEGER, int, int)
RINGSIM_FOR_EACH_ROUNDING(RINGSIM_TO_INTEGER, uint, unsigned)
RINGSIM_FOR_EACH_ROUNDING(RINGSIM_TO_INTEGER, ll, long long)
RINGSIM_FOR_EACH_ROUNDING(RINGSIM_TO_INTEGER, ull, unsigned long long)
#undef RINGSIM_TO_INTEGER

#define RINGSIM_ROUNDED(suffix, mode, integral, name, Result, parameters, expression) \
  RINGSIM_INLINE Result name##_##suffix parameters {                                  \
    using R = ring::dialect::Rounding<mode>;                                          \
    return R::leave<Result>(expression);                                              \
  }
#define RINGSIM_TO_FLOATING(name, Source, Result)                      \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, name, Result, (Source x), \
                            static_cast<Result>(R::enter(x)))
RINGSIM_TO_FLOATING(__int2float, int, float)
RINGSIM_TO_FLOATING(__uint2float, unsigned, float)
RINGSIM_TO_FLOATING(__ll2float, long long, float)
RINGSIM_TO_FLOATING(__ull2float, unsigned long long, float)
RINGSIM_TO_FLOATING(__double2float, double, float)
RINGSIM_TO_FLOATING(__ll2double, long long, double)
RINGSIM_TO_FLOATING(__ull2double, unsigned long long, double)
#undef RINGSIM_TO_FLOATING

RINGSIM_INLINE double __int2double_rn(int x) { return x; }
RINGSIM_INLINE double __uint2double_rn(unsigned x) { return x; }

#define RINGSIM_ARITHMETIC(letter, T, f)                                                         \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##add, T, (T x, T y), R::enter(x, y) + y) \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##sub, T, (T x, T y), R::enter(x, y) - y) \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##mul, T, (T x, T y), R::enter(x, y) * y) \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##div, T, (T x, T y), R::enter(x, y) / y) \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##rcp, T, (T x), 1 / R::enter(x))         \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __##letter##sqrt, T, (T x),                         \
                            __builtin_sqrt##f(R::enter(x)))                                      \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_ROUNDED, __fma##f, T, (T x, T y, T z),                       \
                            __builtin_fma##f(R::enter(x, y, z), y, z))
RINGSIM_ARITHMETIC(f, float, f)
RINGSIM_ARITHMETIC(d, double, )
#undef RINGSIM_ARITHMETIC
#undef RINGSIM_ROUNDED

RINGSIM_INLINE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
RINGSIM_INLINE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
RINGSIM_INLINE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
RINGSIM_INLINE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
RINGSIM_INLINE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
RINGSIM_INLINE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
RINGSIM_INLINE int __double2hiint(double x) {
  return static_cast<int>(__double_as_longlong(x) >> 32);
}
RINGSIM_INLINE int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
RINGSIM_INLINE double __hiloint2double(int high, int low) {
  return __longlong_as_double(0x100000000LL * high | static_cast<unsigned>(low));
}
