// Conversions between double and the floating-point formats of 16 and 8 bits.
#pragma once

namespace ring::dialect {

/// A format of `kWidth` bits with `kFraction` stored bits of significand. A format with no
/// infinity has one NaN magnitude, with all bits set.
template <int kFraction, int kWidth = 16, bool kHasInfinity = true>
struct FloatFormat {
  static constexpr int kBias = (1 << (kWidth - 2 - kFraction)) - 1;
  static constexpr unsigned kSign = 1U << (kWidth - 1);
  static constexpr unsigned kNan = kSign - 1;
  static constexpr unsigned kInfinity = kHasInfinity ? kNan >> kFraction << kFraction : kNan;

  static double decode(unsigned bits) {
    const unsigned magnitude = bits & kNan;
    if (magnitude > kInfinity || magnitude == kNan) return __builtin_nan("");
    const int exponent = magnitude >> kFraction != 0 ? static_cast<int>(magnitude >> kFraction) : 1;
    const double significand = magnitude - ((exponent - 1) << kFraction);
    const double value = magnitude == kInfinity
                             ? __builtin_inf()
                             : __builtin_ldexp(significand, exponent - kBias - kFraction);
    return bits == magnitude ? value : -value;
  }

  static double round_to_nearest(double value) { return __builtin_rint(value); }

  /// `round` rounds to an integer, in the direction of the conversion.
  static unsigned short encode(double value, double (*round)(double) = round_to_nearest) {
    if (__builtin_isnan(value)) return kNan;
    const unsigned sign = __builtin_signbit(value) ? kSign : 0;
    if (__builtin_isinf(value)) return sign | kInfinity;
    const int biased = value == 0 ? 1 : __builtin_ilogb(value) + kBias;
    const int exponent = biased > 1 ? biased : 1;
    const double scaled = round(__builtin_ldexp(value, kBias + kFraction - exponent));
    const unsigned magnitude =
        ((exponent - 1) << kFraction) + static_cast<unsigned>(__builtin_fabs(scaled));
    const bool is_toward_zero = round(__builtin_copysign(0.75, value)) == 0;
    const unsigned limit = kInfinity - is_toward_zero;
    return sign | (magnitude < limit ? magnitude : limit);
  }
};

/// a * b + c for 16-bit operands, rounded to odd, so that a later rounding to 16 bits is correct.
inline double compute_fma_rounded_to_odd(double a, double b, double c) {
  const double product = a * b, sum = product + c;  // the product is exact
  if (!__builtin_isfinite(sum)) return sum;
  const double rounded_c = sum - product;
  const double error = (product - (sum - rounded_c)) + (c - rounded_c);  // Knuth's TwoSum
  if (error == 0 || __builtin_bit_cast(unsigned long long, sum) % 2 != 0) return sum;
  return __builtin_nextafter(sum, __builtin_copysign(__builtin_inf(), error));
}

}  // namespace ring::dialect
