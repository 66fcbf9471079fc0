// Intrinsics that treat a word as four bytes or two half-words, and the DPX functions.
#pragma once

#include <ringsim/dialect/integers.hpp>
#include <ringsim/dialect/vectors.hpp>

namespace ring::dialect {

/// The layout of a word with packed elements of `bits` bits each.
struct PackedFormat {
  unsigned bits;
  bool is_signed;

  RINGSIM_INLINE int get_min_value() const { return is_signed ? -(1 << (bits - 1)) : 0; }
  RINGSIM_INLINE int get_max_value() const { return get_min_value() + (1 << bits) - 1; }
  RINGSIM_INLINE int saturate(int value) const {
    return min(max(value, get_min_value()), get_max_value());
  }

  RINGSIM_INLINE int extract_element(unsigned word, unsigned index) const {
    const int element = static_cast<int>(word >> index * bits) & ((1 << bits) - 1);
    return element > get_max_value() ? element - (1 << bits) : element;
  }
  RINGSIM_INLINE unsigned pack_element(int value, unsigned index) const {
    return static_cast<unsigned>(value & ((1 << bits) - 1)) << index * bits;
  }

  /// The dot product of the elements of `x` with the bytes of `y` from `first`.
  RINGSIM_INLINE unsigned compute_dot_product(unsigned x, unsigned y, unsigned first) const {
    unsigned sum = 0;
    for (unsigned i = 0; i < 32 / bits; ++i)
      sum += extract_element(x, i) * PackedFormat{8, is_signed}.extract_element(y, first + i);
    return sum;
  }
};

enum class ElementOp {
  add,
  add_saturated,
  subtract,
  subtract_saturated,
  average,
  floor_average,
  absolute_difference,
  minimum,
  maximum,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

RINGSIM_INLINE int apply_to_element(ElementOp op, PackedFormat format, int a, int b) {
  switch (op) {
    case ElementOp::add: return a + b;
    case ElementOp::add_saturated: return format.saturate(a + b);
    case ElementOp::subtract: return a - b;
    case ElementOp::subtract_saturated: return format.saturate(a - b);
    case ElementOp::average: return (a + b + (a + b >= 0)) >> 1;  // ties round away from zero
    case ElementOp::floor_average: return (a + b) >> 1;
    case ElementOp::absolute_difference: return max(a - b, b - a);
    case ElementOp::minimum: return min(a, b);
    case ElementOp::maximum: return max(a, b);
    case ElementOp::equal: return a == b;
    case ElementOp::not_equal: return a != b;
    case ElementOp::less: return a < b;
    case ElementOp::less_equal: return a <= b;
    case ElementOp::greater: return a > b;
    case ElementOp::greater_equal: return a >= b;
  }
  return 0;
}

/// A `scale` of -1 converts a comparison's 1 to an element with all bits set.
RINGSIM_INLINE unsigned apply_to_elements(ElementOp op, PackedFormat format, unsigned x, unsigned y,
                                          int scale) {
  unsigned result = 0;
  for (unsigned i = 0; i < 32 / format.bits; ++i) {
    result |= format.pack_element(scale * apply_to_element(op, format, format.extract_element(x, i),
                                                           format.extract_element(y, i)),
                                  i);
  }
  return result;
}

template <class T>
RINGSIM_INLINE T add_scalars(T a, T b) {
  return a + b;
}

}  // namespace ring::dialect

#define RINGSIM_SIMD_OF(name, bits, is_signed, op, scale)                                          \
  RINGSIM_INLINE unsigned name(unsigned x, unsigned y) {                                           \
    return ring::dialect::apply_to_elements(ring::dialect::ElementOp::op, {bits, is_signed}, x, y, \
                                            scale);                                                \
  }
#define RINGSIM_SIMD(name, is_signed, op, scale)          \
  RINGSIM_SIMD_OF(__v##name##2, 16, is_signed, op, scale) \
  RINGSIM_SIMD_OF(__v##name##4, 8, is_signed, op, scale)
#define RINGSIM_SIMD_BOTH(name, op, scale) \
  RINGSIM_SIMD(name##s, true, op, scale)   \
  RINGSIM_SIMD(name##u, false, op, scale)
#define RINGSIM_SIMD_COMPARISONS(name, scale)     \
  RINGSIM_SIMD(name##eq, false, equal, scale)     \
  RINGSIM_SIMD(name##ne, false, not_equal, scale) \
  RINGSIM_SIMD_BOTH(name##lt, less, scale)        \
  RINGSIM_SIMD_BOTH(name##le, less_equal, scale)  \
  RINGSIM_SIMD_BOTH(name##gt, greater, scale)     \
  RINGSIM_SIMD_BOTH(name##ge, greater_equal, scale)

RINGSIM_SIMD(add, false, add, 1)
RINGSIM_SIMD(addss, true, add_saturated, 1)
RINGSIM_SIMD(addus, false, add_saturated, 1)
RINGSIM_SIMD(sub, false, subtract, 1)
RINGSIM_SIMD(subss, true, subtract_saturated, 1)
RINGSIM_SIMD(subus, false, subtract_saturated, 1)
RINGSIM_SIMD(haddu, false, floor_average, 1)
RINGSIM_SIMD_BOTH(avg, average, 1)
RINGSIM_SIMD_BOTH(absdiff, absolute_difference, 1)
RINGSIM_SIMD_BOTH(min, minimum, 1)
RINGSIM_SIMD_BOTH(max, maximum, 1)
RINGSIM_SIMD_COMPARISONS(set, 1)
RINGSIM_SIMD_COMPARISONS(cmp, -1)

#define RINGSIM_SIMD_DERIVED(count, bits, ones)                                                   \
  RINGSIM_INLINE unsigned __vneg##count(unsigned x) { return __vsub##count(0, x); }               \
  RINGSIM_INLINE unsigned __vnegss##count(unsigned x) { return __vsubss##count(0, x); }           \
  RINGSIM_INLINE unsigned __vabs##count(unsigned x) { return __vabsdiffs##count(x, 0); }          \
  RINGSIM_INLINE unsigned __vabsss##count(unsigned x) {                                           \
    return __vmaxs##count(x, __vnegss##count(x));                                                 \
  }                                                                                               \
  RINGSIM_INLINE unsigned __vsads##count(unsigned x, unsigned y) {                                \
    return ring::dialect::PackedFormat{bits, false}.compute_dot_product(__vabsdiffs##count(x, y), \
                                                                        ones, 0);                 \
  }                                                                                               \
  RINGSIM_INLINE unsigned __vsadu##count(unsigned x, unsigned y) {                                \
    return ring::dialect::PackedFormat{bits, false}.compute_dot_product(__vabsdiffu##count(x, y), \
                                                                        ones, 0);                 \
  }
RINGSIM_SIMD_DERIVED(2, 16, 0x0101)
RINGSIM_SIMD_DERIVED(4, 8, 0x01010101)

#define RINGSIM_DOT(name, bits, first, Signed, Unsigned)                                    \
  RINGSIM_INLINE int name(int x, int y, int sum) {                                          \
    return static_cast<int>(                                                                \
        ring::dialect::PackedFormat{bits, true}.compute_dot_product(x, y, first) + sum);    \
  }                                                                                         \
  RINGSIM_INLINE unsigned name(unsigned x, unsigned y, unsigned sum) {                      \
    return ring::dialect::PackedFormat{bits, false}.compute_dot_product(x, y, first) + sum; \
  }                                                                                         \
  RINGSIM_INLINE int name(Signed x, char4 y, int sum) {                                     \
    return name(__builtin_bit_cast(int, x), __builtin_bit_cast(int, y), sum);               \
  }                                                                                         \
  RINGSIM_INLINE unsigned name(Unsigned x, uchar4 y, unsigned sum) {                        \
    return name(__builtin_bit_cast(unsigned, x), __builtin_bit_cast(unsigned, y), sum);     \
  }
RINGSIM_DOT(__dp4a, 8, 0, char4, uchar4)
RINGSIM_DOT(__dp2a_lo, 16, 0, short2, ushort2)
RINGSIM_DOT(__dp2a_hi, 16, 2, short2, ushort2)

// The DPX functions. `select` and `add` are the element-wise operations on T.
#define RINGSIM_DPX(name, suffix, T, select, add)                                            \
  RINGSIM_INLINE T __vi##name##3_##suffix(T a, T b, T c) { return select(select(a, b), c); } \
  RINGSIM_INLINE T __viadd##name##_##suffix(T a, T b, T c) { return select(add(a, b), c); }
#define RINGSIM_DPX_RELU(name, suffix, T, select, signed_max)                                     \
  RINGSIM_INLINE T __vi##name##_##suffix##_relu(T a, T b) { return signed_max(select(a, b), 0); } \
  RINGSIM_INLINE T __vi##name##3_##suffix##_relu(T a, T b, T c) {                                 \
    return signed_max(__vi##name##3_##suffix(a, b, c), 0);                                        \
  }                                                                                               \
  RINGSIM_INLINE T __viadd##name##_##suffix##_relu(T a, T b, T c) {                               \
    return signed_max(__viadd##name##_##suffix(a, b, c), 0);                                      \
  }
#define RINGSIM_DPX_OF_SIGN(name, sign, T)                                                         \
  RINGSIM_DPX(name, sign##32, T, name, ring::dialect::add_scalars)                                 \
  RINGSIM_DPX(name, sign##16x2, unsigned, __v##name##sign##2, __vadd2)                             \
  RINGSIM_INLINE T __vib##name##_##sign##32(T a, T b, bool* selects_a) {                           \
    *selects_a = name(a, b) == a;                                                                  \
    return name(a, b);                                                                             \
  }                                                                                                \
  RINGSIM_INLINE unsigned __vib##name##_##sign##16x2(unsigned a, unsigned b, bool* selects_high_a, \
                                                     bool* selects_low_a) {                        \
    const unsigned result = __v##name##sign##2(a, b);                                              \
    *selects_high_a = (result ^ a) >> 16 == 0;                                                     \
    *selects_low_a = (result ^ a) << 16 == 0;                                                      \
    return result;                                                                                 \
  }
#define RINGSIM_DPX_FAMILY(name)              \
  RINGSIM_DPX_OF_SIGN(name, s, int)           \
  RINGSIM_DPX_OF_SIGN(name, u, unsigned)      \
  RINGSIM_DPX_RELU(name, s32, int, name, max) \
  RINGSIM_DPX_RELU(name, s16x2, unsigned, __v##name##s2, __vmaxs2)
RINGSIM_DPX_FAMILY(min)
RINGSIM_DPX_FAMILY(max)

#undef RINGSIM_DPX_FAMILY
#undef RINGSIM_DPX_OF_SIGN
#undef RINGSIM_DPX_RELU
#undef RINGSIM_DPX
#undef RINGSIM_DOT
#undef RINGSIM_SIMD_DERIVED
#undef RINGSIM_SIMD_COMPARISONS
#undef RINGSIM_SIMD_BOTH
#undef RINGSIM_SIMD
#undef RINGSIM_SIMD_OF
