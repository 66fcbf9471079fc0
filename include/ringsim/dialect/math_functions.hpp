// The floating-point functions that CUDA adds to C's. They are computed in double, and the fast
// intrinsics are as accurate as the full functions, so they match a GPU only within a tolerance.
#pragma once

#include <ringsim/dialect/conversions.hpp>

RINGSIM_INLINE float min(float a, float b) { return fminf(a, b); }
RINGSIM_INLINE float max(float a, float b) { return fmaxf(a, b); }
RINGSIM_INLINE double min(double a, double b) { return fmin(a, b); }
RINGSIM_INLINE double max(double a, double b) { return fmax(a, b); }
RINGSIM_INLINE double min(float a, double b) { return fmin(double{a}, b); }
RINGSIM_INLINE double max(float a, double b) { return fmax(double{a}, b); }
RINGSIM_INLINE double min(double a, float b) { return fmin(a, double{b}); }
RINGSIM_INLINE double max(double a, float b) { return fmax(a, double{b}); }

RINGSIM_INLINE float __saturatef(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }
RINGSIM_INLINE float fdividef(float x, float y) { return x / y; }
/// As on a GPU, a divisor above 2^126 counts as infinite.
RINGSIM_INLINE float __fdividef(float x, float y) {
  return fabsf(y) > 0x1p126F ? x * copysignf(0, y) : x / y;
}
RINGSIM_INLINE float __frsqrt_rn(float x) { return static_cast<float>(1 / sqrt(double{x})); }

// glibc's <math.h> declares the same names, so these must match its declarations.
extern "C" {
RINGSIM_INLINE float __sinf(float x) noexcept { return sinf(x); }
RINGSIM_INLINE float __cosf(float x) noexcept { return cosf(x); }
RINGSIM_INLINE float __tanf(float x) noexcept { return tanf(x); }
RINGSIM_INLINE float __tanhf(float x) noexcept { return tanhf(x); }
RINGSIM_INLINE float __expf(float x) noexcept { return expf(x); }
RINGSIM_INLINE float __exp10f(float x) noexcept { return exp10f(x); }
RINGSIM_INLINE float __logf(float x) noexcept { return logf(x); }
RINGSIM_INLINE float __log2f(float x) noexcept { return log2f(x); }
RINGSIM_INLINE float __log10f(float x) noexcept { return log10f(x); }
RINGSIM_INLINE float __powf(float x, float y) noexcept { return exp2f(y * log2f(x)); }
RINGSIM_INLINE void __sincosf(float x, float* sine, float* cosine) noexcept {
  sincosf(x, sine, cosine);
}
}

namespace ring::dialect {

/// sin(pi x), exact at multiples of 0.5.
inline double compute_sinpi(double x) {
  const double reduced = remainder(x, 2.0);
  return sin(M_PI * (fabs(reduced) > 0.5 ? copysign(1.0, reduced) - reduced : reduced));
}

/// Newton's method on log(erfc), which is concave, so it converges monotonically.
inline double compute_erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VAL : y == 2 ? -HUGE_VAL : NAN;
  const double tail = fmin(y, 2 - y);
  double x = fmin(sqrt(-log(tail)), 27.0);
  for (int i = 0; i < 12; ++i) x += log(erfc(x) / tail) * erfc(x) / (M_2_SQRTPI * exp(-x * x));
  return y > 1 ? -x : x;
}

/// Near zero, 1 - y loses precision, which one Newton step on erf restores.
inline double compute_erfinv(double y) {
  double x = copysign(compute_erfcinv(1 - fabs(y)), y);
  if (fabs(y) < 0.5) x -= (erf(x) - y) / (M_2_SQRTPI * exp(-x * x));
  return x;
}

/// exp(x^2) erfc(x), by a continued fraction where the factors would overflow.
inline double compute_erfcx(double x) {
  if (!(x > 5)) return exp(x * x) * erfc(x);
  double fraction = x;
  for (int i = 40; i > 0; --i) fraction = x + 0.5 * i / fraction;
  return 0.5 * M_2_SQRTPI / fraction;
}

/// The modified Bessel function of the first kind, of `order` 0 or 1, by its power series.
inline double compute_bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; fabs(term) > 1e-17 * fabs(sum); ++k) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return x != x ? x : sum;
}

template <class T>
RINGSIM_INLINE double compute_norm(int count, const T* values) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum = hypot(sum, double{values[i]});
  return sum;
}

}  // namespace ring::dialect

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.

// Newer C libraries declare some of these, hence the linkage.
#define RINGSIM_MATH_FUNCTION(name, expression)                                   \
  extern "C" RINGSIM_INLINE double name(double x) noexcept { return expression; } \
  extern "C" RINGSIM_INLINE float name##f(float x) noexcept {                     \
    return static_cast<float>(name(double{x}));                                   \
  }                                                                               \
  template <ring::dialect::OneOf<float> F>                                        \
  RINGSIM_INLINE float name(F x) {                                                \
    return name##f(x);                                                            \
  }                                                                               \
  /* Ambiguous under nvcc. */                                                     \
  template <ring::dialect::Integer T>                                             \
  void name(T) = delete;
RINGSIM_MATH_FUNCTION(rsqrt, 1 / sqrt(x))
RINGSIM_MATH_FUNCTION(rcbrt, 1 / cbrt(x))
RINGSIM_MATH_FUNCTION(sinpi, ring::dialect::compute_sinpi(x))
RINGSIM_MATH_FUNCTION(cospi, ring::dialect::compute_sinpi(0.5 - fabs(remainder(x, 2.0))))
RINGSIM_MATH_FUNCTION(erfinv, ring::dialect::compute_erfinv(x))
RINGSIM_MATH_FUNCTION(erfcinv, ring::dialect::compute_erfcinv(x))
RINGSIM_MATH_FUNCTION(erfcx, ring::dialect::compute_erfcx(x))
RINGSIM_MATH_FUNCTION(normcdf, 0.5 * erfc(-x * M_SQRT1_2))
RINGSIM_MATH_FUNCTION(normcdfinv, -M_SQRT2* ring::dialect::compute_erfcinv(2 * x))
RINGSIM_MATH_FUNCTION(cyl_bessel_i0, ring::dialect::compute_bessel_i(0, x))
RINGSIM_MATH_FUNCTION(cyl_bessel_i1, ring::dialect::compute_bessel_i(1, x))
#undef RINGSIM_MATH_FUNCTION

#define RINGSIM_IEEE_FMA(suffix, ...)                                    \
  RINGSIM_INLINE float __fmaf_ieee_##suffix(float x, float y, float z) { \
    return __fmaf_##suffix(x, y, z);                                     \
  }
RINGSIM_FOR_EACH_ROUNDING(RINGSIM_IEEE_FMA, )
#undef RINGSIM_IEEE_FMA

#define RINGSIM_NORMS(T, f)                                                                    \
  RINGSIM_INLINE void sincospi##f(T x, T* sine, T* cosine) {                                   \
    *sine = sinpi##f(x);                                                                       \
    *cosine = cospi##f(x);                                                                     \
  }                                                                                            \
  RINGSIM_INLINE T norm##f(int count, const T* values) {                                       \
    return static_cast<T>(ring::dialect::compute_norm(count, values));                         \
  }                                                                                            \
  RINGSIM_INLINE T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }            \
  RINGSIM_INLINE T norm4d##f(T x, T y, T z, T w) { return hypot##f(norm3d##f(x, y, z), w); }   \
  RINGSIM_INLINE T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); }                          \
  RINGSIM_INLINE T rnorm##f(int count, const T* values) { return 1 / norm##f(count, values); } \
  RINGSIM_INLINE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                \
  RINGSIM_INLINE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
RINGSIM_NORMS(float, f)
RINGSIM_NORMS(double, )
#undef RINGSIM_NORMS
// NOLINTEND(bugprone-macro-parentheses)
