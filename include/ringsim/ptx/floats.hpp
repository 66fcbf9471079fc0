// PTX's floating-point types and conversions. A register holds bits: an instruction decodes its
// operands, computes on the host's types, and encodes the result as its modifiers say.
#pragma once

#include <ringsim/dialect/conversions.hpp>
#include <ringsim/dialect/float_format.hpp>
#include <ringsim/ptx/integers.hpp>

namespace ring::ptx::device {

enum Modifier : u32 {
  k_rz = 1 << 0,
  k_rm = 1 << 1,
  k_rp = 1 << 2,
  k_rni = 1 << 3,
  k_rzi = 1 << 4,
  k_rmi = 1 << 5,
  k_rpi = 1 << 6,
  k_rna = 1 << 7,
  k_ftz = 1 << 8,
  k_sat = 1 << 9,
  k_relu = 1 << 10,
  k_satfinite = 1 << 11,
  k_NaN = 1 << 12,
  k_xorsign = 1 << 13,
};

template <class B, class V, B kInfinityBits, class F = void>
struct FloatType {
  using Bits = B;
  using Value = V;
  using Format = F;  // void if the host has the type
  static constexpr B kSign = B{1} << (kWidth<B> - 1);
  static constexpr B kMagnitude = kSign - 1;
  static constexpr B kInfinity = kInfinityBits;
};
template <class Bits, class Format>
using NarrowType = FloatType<Bits, double, Format::kInfinity, Format>;

using f32 = FloatType<u32, float, 0x7f800000>;
using f64 = FloatType<u64, double, 0x7ff0000000000000>;
using f16 = NarrowType<u16, dialect::FloatFormat<10>>;
using bf16 = NarrowType<u16, dialect::FloatFormat<7>>;
using e5m2 = NarrowType<u8, dialect::FloatFormat<2, 8>>;
using e4m3 = NarrowType<u8, dialect::FloatFormat<3, 8, false>>;

template <class T>
inline constexpr bool kIsHostType = std::is_void_v<typename T::Format>;

template <class T, u32 kModifiers>
using HostRounding = dialect::Rounding<!kIsHostType<T>     ? FE_TONEAREST
                                       : kModifiers & k_rz ? FE_TOWARDZERO
                                       : kModifiers & k_rm ? FE_DOWNWARD
                                       : kModifiers & k_rp ? FE_UPWARD
                                                           : FE_TONEAREST>;

template <u32 kModifiers, class Value>
RINGSIM_PTX_INLINE Value round_to_integer(Value value) {
  if constexpr (kModifiers & (k_rz | k_rzi)) return __builtin_trunc(value);
  if constexpr (kModifiers & (k_rm | k_rmi)) return __builtin_floor(value);
  if constexpr (kModifiers & (k_rp | k_rpi)) return __builtin_ceil(value);
  return __builtin_rint(value);
}

template <class T, u32 kModifiers>
RINGSIM_PTX_INLINE typename T::Bits flush_subnormal(typename T::Bits bits) {
  return (kModifiers & k_ftz) && (bits & T::kInfinity) == 0 ? bits & T::kSign : bits;
}

/// Also selects the rounding mode, until the next `encode`.
template <class T, u32 kModifiers>
RINGSIM_PTX_INLINE typename T::Value decode(typename T::Bits bits) {
  if constexpr (kModifiers & k_ftz) bits = flush_subnormal<T, kModifiers>(bits);
  if constexpr (!kIsHostType<T>) {
    return T::Format::decode(bits);
  } else if constexpr (kModifiers & (k_rz | k_rm | k_rp)) {
    return HostRounding<T, kModifiers>::enter(__builtin_bit_cast(typename T::Value, bits));
  } else {
    return __builtin_bit_cast(typename T::Value, bits);
  }
}

template <class T, u32 kModifiers>
RINGSIM_PTX_INLINE typename T::Bits encode(typename T::Value value) {
  if constexpr (kModifiers & (k_rz | k_rm | k_rp))
    value = HostRounding<T, kModifiers>::leave(value);
  if constexpr (kModifiers & k_sat) value = value >= 1 ? 1 : value > 0 ? value : 0;
  if constexpr (kModifiers & k_relu) value = value <= 0 ? 0 : value;
  typename T::Bits bits;
  if constexpr (kIsHostType<T>) {
    bits = __builtin_bit_cast(typename T::Bits, value);
    if (sizeof bits == 4 && value != value) bits = T::kMagnitude;
  } else {
    bits = T::Format::encode(value, [](double x) { return round_to_integer<kModifiers>(x); });
  }
  if constexpr (kModifiers & k_satfinite) {
    if (value == value && (bits & T::kMagnitude) == T::kInfinity) --bits;
  }
  if constexpr (kModifiers & k_ftz) bits = flush_subnormal<T, kModifiers>(bits);
  return bits;
}

using dialect::compute_fma_rounded_to_odd;

RINGSIM_PTX_INLINE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
RINGSIM_PTX_INLINE double multiply_add(double a, double b, double c) {
  return __builtin_fma(a, b, c);
}

/// div.approx, for which a divisor above 2^126 counts as infinite.
RINGSIM_PTX_INLINE float divide_approximately(float a, float b) {
  return __builtin_fabsf(b) > 0x1p126F ? a * __builtin_copysignf(0, b) : a / b;
}

/// min or max. -0 is less than +0.
template <u32 kModifiers, class Value>
inline Value select_extreme(Value a, Value b, bool is_maximum) {
  if (kModifiers & k_xorsign) {
    const Value magnitude = select_extreme<kModifiers & ~k_xorsign, Value>(
        __builtin_fabs(a), __builtin_fabs(b), is_maximum);
    return __builtin_signbit(a) != __builtin_signbit(b) ? -magnitude : magnitude;
  }
  if (a != a) return kModifiers & k_NaN ? a : b;
  if (b != b) return kModifiers & k_NaN ? b : a;
  const bool is_less = a < b || (a == b && __builtin_signbit(a));
  return is_less == is_maximum ? b : a;
}

/// The result of `set` as a value of T.
template <class T>
RINGSIM_PTX_INLINE auto encode_truth(bool truth) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(-static_cast<T>(truth));
  } else {
    return encode<T, 0>(truth);
  }
}

template <class To, class From, u32 kModifiers>
RINGSIM_PTX_INLINE To convert_to_integer(typename From::Bits bits) {
  using Value = std::conditional_t<sizeof bits == 8, double, float>;
  const Value value = decode<From, sizeof bits == 4 ? kModifiers : 0>(bits);
  return dialect::saturate<To>(round_to_integer<kModifiers>(value));
}

template <class To, class From, u32 kModifiers>
RINGSIM_PTX_INLINE typename To::Bits convert_from_integer(From value) {
  // Rounding to odd keeps the conversion to double from rounding a second time.
  if constexpr (!kIsHostType<To> && sizeof value == 8) {
    if (value >> 53 != 0 && value >> 53 != ~From{0} && (value & 0x7ff) != 0)
      value = (value & ~From{0x7ff}) | 0x800;
  }
  return encode<To, kModifiers>(HostRounding<To, kModifiers>::enter(value));
}

template <class To, class From, u32 kModifiers>
RINGSIM_PTX_INLINE typename To::Bits convert_float(typename From::Bits bits) {
  // .ftz applies to the f32 side only.
  auto value = decode<From, sizeof bits == 4 ? kModifiers & k_ftz : 0>(bits);
  if constexpr (kModifiers & (k_rni | k_rzi | k_rmi | k_rpi))
    value = round_to_integer<kModifiers>(value);
  return encode<To, sizeof(typename To::Bits) == 4 ? kModifiers : kModifiers & ~k_ftz>(
      HostRounding<To, kModifiers>::enter(value));
}

template <u32 kModifiers>
inline u32 convert_to_tf32(u32 bits) {
  constexpr u32 kDropped = 0x1fff;
  if ((bits & f32::kMagnitude) > f32::kInfinity) return f32::kMagnitude & ~kDropped;
  if ((kModifiers & k_relu) && bits >= f32::kSign) return 0;
  bits += kModifiers & k_rz ? 0 : kModifiers & k_rna ? 0x1000 : 0xfff + (bits >> 13 & 1);
  bits &= ~kDropped;
  const bool is_infinite = (bits & f32::kMagnitude) == f32::kInfinity;
  return (kModifiers & k_satfinite) && is_infinite ? bits - kDropped - 1 : bits;
}

template <class Half>
RINGSIM_PTX_INLINE u64 pack_pair(Half low, Half high) {
  return u64{Unsigned<Half>(high)} << kWidth<Half> | Unsigned<Half>(low);
}

}  // namespace ring::ptx::device
