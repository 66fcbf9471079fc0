// The declarations of <math.h> for device code, at a fraction of its compile time.
//
// A source may still include <math.h> or <cmath>. The C functions are then only declared again, and
// the overloads here are templates, so the standard library's are preferred.
#pragma once

#include <ringsim/dialect/words.hpp>

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.

/// The overload for float of the C function `name`. `parameters` may mention its type, F.
#define RINGSIM_FLOAT_OVERLOAD(name, parameters, arguments) \
  template <ring::dialect::OneOf<float> F>                  \
  RINGSIM_INLINE auto name parameters {                     \
    return name##f arguments;                               \
  }                                                         \
  namespace std {                                           \
  using ::name;                                             \
  using ::name##f;                                          \
  }

#define RINGSIM_LIBM(name, Single, Double, singles, doubles, parameters, arguments) \
  extern "C" Single name##f singles noexcept;                                       \
  extern "C" Double name doubles noexcept;                                          \
  RINGSIM_FLOAT_OVERLOAD(name, parameters, arguments)
#define RINGSIM_UNARY(name) RINGSIM_LIBM(name, float, double, (float), (double), (F x), (x))
#define RINGSIM_BINARY(name) \
  RINGSIM_LIBM(name, float, double, (float, float), (double, double), (F x, F y), (x, y))
#define RINGSIM_INTEGER_RESULT(name, Result) \
  RINGSIM_LIBM(name, Result, Result, (float), (double), (F x), (x))
#define RINGSIM_SCALING(name, Power) \
  RINGSIM_LIBM(name, float, double, (float, Power), (double, Power), (F x, Power n), (x, n))

#pragma GCC visibility push(default)

// clang-format off
RINGSIM_UNARY(acos) RINGSIM_UNARY(acosh) RINGSIM_UNARY(asin) RINGSIM_UNARY(asinh)
RINGSIM_UNARY(atan) RINGSIM_UNARY(atanh) RINGSIM_UNARY(cbrt) RINGSIM_UNARY(ceil)
RINGSIM_UNARY(cos) RINGSIM_UNARY(cosh) RINGSIM_UNARY(erf) RINGSIM_UNARY(erfc)
RINGSIM_UNARY(exp) RINGSIM_UNARY(exp10) RINGSIM_UNARY(exp2) RINGSIM_UNARY(expm1)
RINGSIM_UNARY(fabs) RINGSIM_UNARY(floor) RINGSIM_UNARY(j0) RINGSIM_UNARY(j1)
RINGSIM_UNARY(lgamma) RINGSIM_UNARY(log) RINGSIM_UNARY(log10) RINGSIM_UNARY(log1p)
RINGSIM_UNARY(log2) RINGSIM_UNARY(logb) RINGSIM_UNARY(nearbyint) RINGSIM_UNARY(rint)
RINGSIM_UNARY(round) RINGSIM_UNARY(sin) RINGSIM_UNARY(sinh) RINGSIM_UNARY(sqrt)
RINGSIM_UNARY(tan) RINGSIM_UNARY(tanh) RINGSIM_UNARY(tgamma) RINGSIM_UNARY(trunc)
RINGSIM_UNARY(y0) RINGSIM_UNARY(y1)

RINGSIM_BINARY(atan2) RINGSIM_BINARY(copysign) RINGSIM_BINARY(fdim) RINGSIM_BINARY(fmod)
RINGSIM_BINARY(hypot) RINGSIM_BINARY(nextafter) RINGSIM_BINARY(pow) RINGSIM_BINARY(remainder)

RINGSIM_INTEGER_RESULT(ilogb, int) RINGSIM_INTEGER_RESULT(lrint, long) RINGSIM_INTEGER_RESULT(lround, long)
RINGSIM_INTEGER_RESULT(llrint, long long) RINGSIM_INTEGER_RESULT(llround, long long)

RINGSIM_SCALING(ldexp, int) RINGSIM_SCALING(scalbn, int) RINGSIM_SCALING(scalbln, long)

RINGSIM_LIBM(fma, float, double, (float, float, float), (double, double, double),
             (F x, F y, F z), (x, y, z))
RINGSIM_LIBM(jn, float, double, (int, float), (int, double), (int n, F x), (n, x))
RINGSIM_LIBM(yn, float, double, (int, float), (int, double), (int n, F x), (n, x))

extern "C" float nanf(const char*) noexcept;
extern "C" double nan(const char*) noexcept;
// clang-format on

// These replace the C library's functions, because its fmin and fmax do not order the two zeros,
// and its writes through pointers are not instrumented.
#define RINGSIM_REPLACEMENT extern inline __attribute__((always_inline, gnu_inline))
#define RINGSIM_REPLACEMENTS(T, f)                                            \
  extern "C" {                                                                \
  RINGSIM_REPLACEMENT T fmin##f(T x, T y) noexcept {                          \
    return x < y || y != y || (x == y && __builtin_signbit(x)) ? x : y;       \
  }                                                                           \
  RINGSIM_REPLACEMENT T fmax##f(T x, T y) noexcept {                          \
    return x > y || y != y || (x == y && __builtin_signbit(y)) ? x : y;       \
  }                                                                           \
  RINGSIM_REPLACEMENT void sincos##f(T x, T* sine, T* cosine) noexcept {      \
    *sine = sin##f(x);                                                        \
    *cosine = cos##f(x);                                                      \
  }                                                                           \
  RINGSIM_REPLACEMENT T modf##f(T x, T* integral) noexcept {                  \
    *integral = trunc##f(x);                                                  \
    return copysign##f(__builtin_isinf(x) ? 0 : x - trunc##f(x), x);          \
  }                                                                           \
  RINGSIM_REPLACEMENT T frexp##f(T x, int* exponent) noexcept {               \
    const int power = x == 0 || !__builtin_isfinite(x) ? 0 : ilogb##f(x) + 1; \
    *exponent = power;                                                        \
    return ldexp##f(x, -power);                                               \
  }                                                                           \
  RINGSIM_REPLACEMENT T remquo##f(T x, T y, int* quotient) noexcept {         \
    int low_bits = 0;                                                         \
    const T rest = __builtin_remquol(x, y, &low_bits);                        \
    *quotient = low_bits;                                                     \
    return rest;                                                              \
  }                                                                           \
  }
RINGSIM_REPLACEMENTS(float, f)
RINGSIM_REPLACEMENTS(double, )

#pragma GCC visibility pop

// <cmath>'s overloads for float call these.
#define __builtin_fminf ::fminf
#define __builtin_fmaxf ::fmaxf

RINGSIM_FLOAT_OVERLOAD(fmin, (F x, F y), (x, y))
RINGSIM_FLOAT_OVERLOAD(fmax, (F x, F y), (x, y))
RINGSIM_FLOAT_OVERLOAD(sincos, (F x, F* sine, F* cosine), (x, sine, cosine))
RINGSIM_FLOAT_OVERLOAD(modf, (F x, F* integral), (x, integral))
RINGSIM_FLOAT_OVERLOAD(frexp, (F x, int* exponent), (x, exponent))
RINGSIM_FLOAT_OVERLOAD(remquo, (F x, F y, int* quotient), (x, y, quotient))

#define RINGSIM_CLASSIFY(name)                                         \
  template <ring::dialect::Floating T>                                 \
  RINGSIM_INLINE bool name(T x) {                                      \
    return __builtin_##name(x) != 0;                                   \
  }                                                                    \
  /* The pack makes the standard library's overload a better match. */ \
  template <class... Ts>                                               \
    requires(sizeof...(Ts) == 1 && (std::is_integral_v<Ts> && ...))    \
  RINGSIM_INLINE bool name(Ts... x) {                                  \
    return name(static_cast<double>(x)...);                            \
  }                                                                    \
  namespace std {                                                      \
  using ::name;                                                        \
  }
RINGSIM_CLASSIFY(isfinite)
RINGSIM_CLASSIFY(isinf)
RINGSIM_CLASSIFY(isnan)
RINGSIM_CLASSIFY(signbit)
// NOLINTEND(bugprone-macro-parentheses)

#undef RINGSIM_CLASSIFY
#undef RINGSIM_REPLACEMENTS
#undef RINGSIM_REPLACEMENT
#undef RINGSIM_SCALING
#undef RINGSIM_INTEGER_RESULT
#undef RINGSIM_BINARY
#undef RINGSIM_UNARY
#undef RINGSIM_LIBM
#undef RINGSIM_FLOAT_OVERLOAD
