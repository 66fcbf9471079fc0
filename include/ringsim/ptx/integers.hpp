// PTX's integer and bit instructions that C++ has no operator for.
#pragma once

#include <ringsim/dialect/integers.hpp>
#include <ringsim/ptx/abi.hpp>

#define RINGSIM_PTX_INLINE __attribute__((always_inline)) inline

namespace ring::ptx::device {

// Types and modifiers have their PTX names, which the translator pastes into generated code.
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = __uint128_t;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long long;
using s128 = __int128_t;

template <class T>
inline constexpr u32 kWidth = 8 * sizeof(T);
template <class T>
using Unsigned = dialect::Bits<T>;

RINGSIM_PTX_INLINE u64 make_mask(u32 width) { return width >= 64 ? ~0ULL : (1ULL << width) - 1; }

template <class T>
RINGSIM_PTX_INLINE T clamp_to(s128 value) {
  constexpr s128 kLowest = std::is_signed_v<T> ? -(s128{1} << (kWidth<T> - 1)) : 0;
  constexpr s128 kHighest = kLowest + (s128{1} << kWidth<T>)-1;
  return static_cast<T>(value < kLowest ? kLowest : value > kHighest ? kHighest : value);
}

template <class T>
RINGSIM_PTX_INLINE T get_minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T>
RINGSIM_PTX_INLINE T get_maximum(T a, T b) {
  return a < b ? b : a;
}

template <class T>
RINGSIM_PTX_INLINE u64 multiply_wide(T a, T b) {
  return static_cast<u64>(a) * static_cast<u64>(b);
}

template <class T>
RINGSIM_PTX_INLINE T multiply_high(T a, T b) {
  using Wide = std::conditional_t<sizeof(T) == 8, u128, u64>;
  return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b) >> kWidth<T>);
}

template <class T>
RINGSIM_PTX_INLINE s64 multiply_24(T a, T b) {
  return s64{static_cast<T>(a * 256U) >> 8} * (static_cast<T>(b * 256U) >> 8);
}

template <class T>
RINGSIM_PTX_INLINE T divide(T a, T b, bool is_remainder) {
  if (b == 0) ringsim_fail_division();
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return is_remainder ? 0 : -a;
  return is_remainder ? a % b : a / b;
}

/// a + b + carry_in. For a subtraction, `carry` is the borrow.
template <class T>
RINGSIM_PTX_INLINE T add_with_carry(T a, T b, bool carry_in, bool& carry, int sign = 1) {
  const s128 sum = static_cast<Unsigned<T>>(a) + sign * (s128{carry_in} + Unsigned<T>(b));
  carry = sum >> kWidth<T> != 0;
  return static_cast<T>(sum);
}

template <class T>
RINGSIM_PTX_INLINE T shift_left(T a, u32 count) {
  return count < kWidth<T> ? a << count : 0;
}

template <class T>
RINGSIM_PTX_INLINE T shift_right(T a, u32 count) {
  return count < kWidth<T> ? a >> count : std::is_signed_v<T> ? a >> (kWidth<T> - 1) : 0;
}

template <class T>
RINGSIM_PTX_INLINE u32 find_highest_bit(T a, bool is_shift_amount) {
  const u64 bits = static_cast<Unsigned<T>>(a < 0 ? ~a : a);
  if (bits == 0) return ~0U;
  const u32 position = 63 - __builtin_clzll(bits);
  return is_shift_amount ? kWidth<T> - 1 - position : position;
}

template <class T>
RINGSIM_PTX_INLINE T extract_field(T a, u32 position, u32 length) {
  const u64 mask = make_mask(length & 255);
  const T field = shift_right(a, position & 255) & mask;
  return std::is_signed_v<T> && (field & ~(mask >> 1)) != 0 ? field | ~mask : field;
}

template <class T>
RINGSIM_PTX_INLINE T insert_field(T field, T base, u32 position, u32 length) {
  const T mask = shift_left<T>(make_mask(length & 255), position & 255);
  return (base & ~mask) | (shift_left(field, position & 255) & mask);
}

RINGSIM_PTX_INLINE u32 limit_clamp(u32 count) { return get_minimum(count, 32U); }
RINGSIM_PTX_INLINE u32 limit_wrap(u32 count) { return count % 32; }

RINGSIM_PTX_INLINE u32 permute_bytes(u32 a, u32 b, u32 selector) {
  u32 result = __byte_perm(a, b, selector);
  if ((selector & 0x8888) == 0) return result;
  for (u32 i = 0; i < 4; ++i) {
    if ((selector >> 4 * i & 8) == 0) continue;
    result = insert_field<u32>(static_cast<s8>(result >> 8 * i) >> 7, result, 8 * i, 8);
  }
  return result;
}

// The selectors of prmt's modes, for each value of its two control bits.
inline constexpr u64 kSelectors_f4e = 0x6543'5432'4321'3210, kSelectors_b4e = 0x0123'7012'6701'5670,
                     kSelectors_rc8 = 0x3333'2222'1111'0000, kSelectors_ecl = 0x3333'3222'3211'3210,
                     kSelectors_ecr = 0x3210'2210'1110'0000,
                     kSelectors_rc16 = 0x3232'1010'3232'1010;

RINGSIM_PTX_INLINE u32 apply_truth_table(u32 a, u32 b, u32 c, u32 table) {
  const auto select = [](u32 mask, u32 if_set, u32 if_clear) __attribute__((always_inline)) {
    return (mask & if_set) | (~mask & if_clear);
  };
  const auto row = [&](u32 index) __attribute__((always_inline)) {
    return select(c, -(table >> (index + 1) & 1), -(table >> index & 1));
  };
  return select(a, select(b, row(6), row(4)), select(b, row(2), row(0)));
}

/// The dot product of `count` elements of `a` with as many bytes of `b`.
template <class A, class B>
inline u32 add_dot_product(A a, B b, u32 sum, u32 count) {
  const u32 width = 32 / count;
  for (u32 i = 0; i < count; ++i)
    sum += extract_field(a, i * width, width) * extract_field(b, 8 * i, 8);
  return sum;
}

// The operations of the video instructions.
inline s64 apply_vadd(s64 a, s64 b) { return a + b; }
inline s64 apply_vsub(s64 a, s64 b) { return a - b; }
inline s64 apply_vavrg(s64 a, s64 b) { return (a + b + (a + b >= 0)) >> 1; }
inline s64 apply_vabsdiff(s64 a, s64 b) { return a < b ? b - a : a - b; }
inline s64 apply_vmin(s64 a, s64 b) { return get_minimum(a, b); }
inline s64 apply_vmax(s64 a, s64 b) { return get_maximum(a, b); }

/// Applies `operation` to each of `count` pairs of elements, and packs the results or adds them to
/// `sum`.
template <class Result, class A, class B, class Operation>
inline u32 apply_to_elements(Operation operation, u32 count, A a, B b, u32 sum, bool saturates,
                             bool accumulates) {
  const u32 width = 32 / count;
  const s64 lowest = std::is_signed_v<Result> ? -(1LL << (width - 1)) : 0;
  for (u32 position = 0; position < 32; position += width) {
    s64 value = operation(extract_field(a, position, width), extract_field(b, position, width));
    if (saturates) value = get_minimum<s64>(get_maximum(value, lowest), lowest + make_mask(width));
    sum = accumulates ? sum + value : insert_field<u32>(value, sum, position, width);
  }
  return sum;
}

#define RINGSIM_PTX_COMPARISON(name, expression)     \
  template <class T>                                 \
  RINGSIM_PTX_INLINE bool compare_##name(T a, T b) { \
    return expression;                               \
  }
RINGSIM_PTX_COMPARISON(eq, a == b)
RINGSIM_PTX_COMPARISON(ne, a != b && a == a && b == b)
RINGSIM_PTX_COMPARISON(lt, a < b)
RINGSIM_PTX_COMPARISON(le, a <= b)
RINGSIM_PTX_COMPARISON(gt, a > b)
RINGSIM_PTX_COMPARISON(ge, a >= b)
RINGSIM_PTX_COMPARISON(lo, Unsigned<T>(a) < Unsigned<T>(b))
RINGSIM_PTX_COMPARISON(ls, Unsigned<T>(a) <= Unsigned<T>(b))
RINGSIM_PTX_COMPARISON(hi, Unsigned<T>(a) > Unsigned<T>(b))
RINGSIM_PTX_COMPARISON(hs, Unsigned<T>(a) >= Unsigned<T>(b))
RINGSIM_PTX_COMPARISON(equ, !(a < b || a > b))
RINGSIM_PTX_COMPARISON(neu, a != b)
RINGSIM_PTX_COMPARISON(ltu, !(a >= b))
RINGSIM_PTX_COMPARISON(leu, !(a > b))
RINGSIM_PTX_COMPARISON(gtu, !(a <= b))
RINGSIM_PTX_COMPARISON(geu, !(a < b))
RINGSIM_PTX_COMPARISON(num, a == a && b == b)
RINGSIM_PTX_COMPARISON(nan, a != a || b != b)
#undef RINGSIM_PTX_COMPARISON

RINGSIM_PTX_INLINE bool combine_and(bool a, bool b) { return a && b; }
RINGSIM_PTX_INLINE bool combine_or(bool a, bool b) { return a || b; }
RINGSIM_PTX_INLINE bool combine_xor(bool a, bool b) { return a != b; }

}  // namespace ring::ptx::device
