// cuda::std::numeric_limits, which unlike std::numeric_limits describes the 16-bit floats.
#pragma once

#include <limits>

#include <ringsim/dialect/libcudacxx.hpp>

struct __half;
struct __nv_bfloat16;

namespace ring::dialect {

/// The limits of `H`, which has `kFraction` stored bits of significand.
template <class H, int kFraction>
struct HalfLimits : std::numeric_limits<float> {
  static constexpr int digits = kFraction + 1, digits10 = kFraction * 30103 / 100000,
                       max_digits10 = 2 + digits * 30103 / 100000;
  static constexpr int max_exponent = 1 << (14 - kFraction), min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 30103 / 100000,
                       min_exponent10 = (min_exponent - 1) * 30103 / 100000;

  static constexpr H min() noexcept { return from_bits(1 << kFraction); }
  static constexpr H max() noexcept { return from_bits(kInfinity - 1); }
  static constexpr H lowest() noexcept { return from_bits(0x8000 + kInfinity - 1); }
  static constexpr H epsilon() noexcept { return make_power_of_two(-kFraction); }
  static constexpr H round_error() noexcept { return make_power_of_two(-1); }
  static constexpr H infinity() noexcept { return from_bits(kInfinity); }
  static constexpr H quiet_NaN() noexcept { return from_bits(kInfinity + (1 << kFraction) / 2); }
  static constexpr H signaling_NaN() noexcept {
    return from_bits(kInfinity + (1 << kFraction) / 4);
  }
  static constexpr H denorm_min() noexcept { return from_bits(1); }

 private:
  static constexpr int kInfinity = 0x7fff >> kFraction << kFraction;

  static constexpr H from_bits(int bits) {
    return __builtin_bit_cast(H, static_cast<unsigned short>(bits));
  }
  static constexpr H make_power_of_two(int exponent) {
    return from_bits((max_exponent - 1 + exponent) << kFraction);
  }
};

}  // namespace ring::dialect

namespace cuda::std {

template <class T>
struct numeric_limits : ::std::numeric_limits<T> {};
template <class T>
  requires(!__is_same(T, ::std::remove_cv_t<T>))
struct numeric_limits<T> : numeric_limits<::std::remove_cv_t<T>> {};
template <>
struct numeric_limits<__half> : ring::dialect::HalfLimits<__half, 10> {};
template <>
struct numeric_limits<__nv_bfloat16> : ring::dialect::HalfLimits<__nv_bfloat16, 7> {};

}  // namespace cuda::std
