// __half and __nv_bfloat16, their pair and raw types, and conversions.
#pragma once

#include <ringsim/dialect/device.hpp>
#include <ringsim/dialect/float_format.hpp>

struct __half;
struct __nv_bfloat16;

namespace ring::dialect {

template <class T>
concept Number = std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

/// Converts to double so that a later rounding to 16 bits is correct. The low 11 bits of a large
/// integer become a sticky bit, which makes this conversion exact.
template <Number T>
RINGSIM_INLINE double widen_to_double(T value) {
  if constexpr (Integer<T> && sizeof(T) == 8) {
    const bool is_large = value >> 53 != 0 && (std::is_unsigned_v<T> || value >> 53 != T(-1));
    if (is_large && (value & 0x7ff) != 0) value = (value & ~T{0x7ff}) | 0x800;
  }
  return static_cast<double>(value);
}

}  // namespace ring::dialect

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
// clang-format off

// In these macros, H is the type, H##2 is its pair, and `name` is H in CUDA's function names.

#define RINGSIM_INTEGER_CONVERSION(T)                                                              \
  RINGSIM_INLINE operator T() const {                                                              \
    return ring::dialect::saturate<T>(truncf(static_cast<float>(*this)));                          \
  }

#define RINGSIM_HALF_TYPES(H, Other, fraction_bits)                                                \
  struct H##_raw { unsigned short x; };                                                            \
  struct __align__(4) H##2_raw { unsigned short x, y; };                                           \
                                                                                                   \
  struct H {                                                                                       \
    using Format = ring::dialect::FloatFormat<fraction_bits>;                                      \
                                                                                                   \
    H() = default;                                                                                 \
    template <ring::dialect::Number T>                                                             \
    RINGSIM_INLINE H(T value) : bits_(Format::encode(ring::dialect::widen_to_double(value))) {}    \
    template <ring::dialect::OneOf<Other> T>                                                       \
    RINGSIM_INLINE explicit H(T value) : H(static_cast<float>(value)) {}                           \
                                                                                                   \
    /* A volatile object is copied through the raw type. */                                        \
    RINGSIM_INLINE constexpr H(H##_raw raw) : bits_(raw.x) {}                                      \
    RINGSIM_INLINE H& operator=(H##_raw raw) { return bits_ = raw.x, *this; }                      \
    RINGSIM_INLINE void operator=(H##_raw raw) volatile { bits_ = raw.x; }                         \
    RINGSIM_INLINE constexpr operator H##_raw() const { return {bits_}; }                          \
    RINGSIM_INLINE operator H##_raw() const volatile { return {bits_}; }                           \
                                                                                                   \
    RINGSIM_INLINE operator float() const { return static_cast<float>(Format::decode(bits_)); }    \
    RINGSIM_INLINE constexpr operator bool() const { return (bits_ & 0x7fff) != 0; }               \
    RINGSIM_INTEGER_CONVERSION(char) RINGSIM_INTEGER_CONVERSION(signed char)                       \
    RINGSIM_INTEGER_CONVERSION(unsigned char)                                                      \
    RINGSIM_INTEGER_CONVERSION(short) RINGSIM_INTEGER_CONVERSION(unsigned short)                   \
    RINGSIM_INTEGER_CONVERSION(int) RINGSIM_INTEGER_CONVERSION(unsigned)                           \
    RINGSIM_INTEGER_CONVERSION(long) RINGSIM_INTEGER_CONVERSION(unsigned long)                     \
    RINGSIM_INTEGER_CONVERSION(long long) RINGSIM_INTEGER_CONVERSION(unsigned long long)           \
                                                                                                   \
   private:                                                                                        \
    unsigned short bits_;                                                                          \
  };                                                                                               \
                                                                                                   \
  struct __align__(4) H##2 {                                                                       \
    H##2() = default;                                                                              \
    RINGSIM_INLINE constexpr H##2(H x, H y) : x(x), y(y) {}                                        \
    RINGSIM_INLINE H##2(H##2_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}                    \
    RINGSIM_INLINE operator H##2_raw() const { return __builtin_bit_cast(H##2_raw, *this); }       \
                                                                                                   \
    H x, y;                                                                                        \
  };                                                                                               \
                                                                                                   \
  template <> inline constexpr bool ring::dialect::kHasCacheHints<H> = true;                       \
  template <> inline constexpr bool ring::dialect::kHasCacheHints<H##2> = true;                    \
  /* These let the shuffle functions accept both types. */                                         \
  H promote_to_register(H);                                                                        \
  H##2 promote_to_register(H##2);

#define RINGSIM_HALF_FROM(suffix, integral, H, name, source_name, Source)                          \
  RINGSIM_INLINE H __##source_name##2##name##_##suffix(Source a) {                                 \
    return H##_raw{H::Format::encode(ring::dialect::widen_to_double(a), integral)};                \
  }
#define RINGSIM_HALF_INTEGER(suffix, integral, H, name, integer_name, T)                           \
  RINGSIM_HALF_FROM(suffix, integral, H, name, integer_name, T)                                    \
  RINGSIM_INLINE T __##name##2##integer_name##_##suffix(H a) {                                     \
    return ring::dialect::saturate<T>(integral##f(a));                                             \
  }
#define RINGSIM_HALF_ROUNDED(suffix, mode, integral, H, name)                                      \
  RINGSIM_HALF_FROM(suffix, integral, H, name, float, float)                                       \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, short, short)                                    \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, ushort, unsigned short)                          \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, int, int)                                        \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, uint, unsigned)                                  \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, ll, long long)                                   \
  RINGSIM_HALF_INTEGER(suffix, integral, H, name, ull, unsigned long long)

#define RINGSIM_HALF_CONVERSIONS(H, name)                                                          \
  RINGSIM_FOR_EACH_ROUNDING(RINGSIM_HALF_ROUNDED, H, name)                                         \
  RINGSIM_INLINE H __ushort_as_##name(unsigned short bits) { return H##_raw{bits}; }               \
  RINGSIM_INLINE H __short_as_##name(short bits) { return __builtin_bit_cast(H, bits); }           \
  RINGSIM_INLINE unsigned short __##name##_as_ushort(H a) { return H##_raw(a).x; }                 \
  RINGSIM_INLINE short __##name##_as_short(H a) { return __builtin_bit_cast(short, a); }           \
  RINGSIM_INLINE H __float2##name(float a) { return a; }                                           \
  RINGSIM_INLINE H __double2##name(double a) { return a; }                                         \
  RINGSIM_INLINE float __##name##2float(H a) { return a; }                                         \
  RINGSIM_INLINE signed char __##name##2char_rz(H a) { return a; }                                 \
  RINGSIM_INLINE unsigned char __##name##2uchar_rz(H a) { return a; }                              \
  RINGSIM_INLINE H##2 make_##name##2(H x, H y) { return {x, y}; }                                  \
  RINGSIM_INLINE H##2 __halves2##name##2(H x, H y) { return {x, y}; }                              \
  RINGSIM_INLINE H##2 __##name##2##name##2(H a) { return {a, a}; }                                 \
  RINGSIM_INLINE H##2 __float2##name##2_rn(float a) { return {a, a}; }                             \
  RINGSIM_INLINE H##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                   \
  RINGSIM_INLINE H##2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                       \
  RINGSIM_INLINE float2 __##name##22float2(H##2 a) { return {a.x, a.y}; }                          \
  RINGSIM_INLINE H __low2##name(H##2 a) { return a.x; }                                            \
  RINGSIM_INLINE H __high2##name(H##2 a) { return a.y; }                                           \
  RINGSIM_INLINE float __low2float(H##2 a) { return a.x; }                                         \
  RINGSIM_INLINE float __high2float(H##2 a) { return a.y; }                                        \
  RINGSIM_INLINE H##2 __low2##name##2(H##2 a) { return {a.x, a.x}; }                               \
  RINGSIM_INLINE H##2 __high2##name##2(H##2 a) { return {a.y, a.y}; }                              \
  RINGSIM_INLINE H##2 __lows2##name##2(H##2 a, H##2 b) { return {a.x, b.x}; }                      \
  RINGSIM_INLINE H##2 __highs2##name##2(H##2 a, H##2 b) { return {a.y, b.y}; }                     \
  RINGSIM_INLINE H##2 __lowhigh2highlow(H##2 a) { return {a.y, a.x}; }

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_HALF_TYPES(__half, __nv_bfloat16, 10)
RINGSIM_HALF_TYPES(__nv_bfloat16, __half, 7)
RINGSIM_HALF_CONVERSIONS(__half, half)
RINGSIM_HALF_CONVERSIONS(__nv_bfloat16, bfloat16)

#undef RINGSIM_HALF_CONVERSIONS
#undef RINGSIM_HALF_ROUNDED
#undef RINGSIM_HALF_INTEGER
#undef RINGSIM_HALF_FROM
#undef RINGSIM_HALF_TYPES
#undef RINGSIM_INTEGER_CONVERSION

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
