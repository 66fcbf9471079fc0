// Arithmetic on __half and __nv_bfloat16. Each operation is computed in double and rounded once.
#pragma once

#include <ringsim/dialect/half_types.hpp>

namespace ring::dialect {

template <class H>
RINGSIM_INLINE double to_double(H value) {
  return H::Format::decode(to_word(value));
}

}  // namespace ring::dialect

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and operators.
// clang-format off

// These define a function of H and its element-wise form on H##2. `expression` uses the operands as
// the doubles a, b and c.
#define RINGSIM_HALF_UNARY(H, name, pair_name, expression)                                         \
  RINGSIM_INLINE H name(H x) {                                                                     \
    const double a = ring::dialect::to_double(x);                                                  \
    return expression;                                                                             \
  }                                                                                                \
  RINGSIM_INLINE H##2 pair_name(H##2 a) { return {name(a.x), name(a.y)}; }
#define RINGSIM_HALF_BINARY(H, Result, name, suffix, expression)                                   \
  RINGSIM_INLINE Result name##suffix(H x, H y) {                                                   \
    const double a = ring::dialect::to_double(x), b = ring::dialect::to_double(y);                 \
    return expression;                                                                             \
  }                                                                                                \
  RINGSIM_INLINE H##2 name##2##suffix(H##2 a, H##2 b) {                                            \
    return {name##suffix(a.x, b.x), name##suffix(a.y, b.y)};                                       \
  }
// Here `expression` uses the unrounded result r.
#define RINGSIM_HALF_FMA(H, suffix, expression)                                                    \
  RINGSIM_INLINE H __hfma##suffix(H a, H b, H c) {                                                 \
    const double r = ring::dialect::compute_fma_rounded_to_odd(a, b, c);                           \
    return expression;                                                                             \
  }                                                                                                \
  RINGSIM_INLINE H##2 __hfma2##suffix(H##2 a, H##2 b, H##2 c) {                                    \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                         \
  }

#define RINGSIM_HALF_MATH(H, name) RINGSIM_HALF_UNARY(H, h##name, h2##name, name(a))
#define RINGSIM_HALF_ARITHMETIC(H, name, op)                                                       \
  RINGSIM_HALF_BINARY(H, H, name, , a op b)                                                        \
  RINGSIM_HALF_BINARY(H, H, name, _rn, a op b)                                                     \
  RINGSIM_HALF_BINARY(H, H, name, _sat, __saturatef(H(a op b)))

#define RINGSIM_HALF_PREDICATE(H, name, expression)                                                \
  RINGSIM_HALF_BINARY(H, bool, __h##name, , expression)                                            \
  RINGSIM_INLINE bool __hb##name##2(H##2 a, H##2 b) {                                              \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                             \
  }                                                                                                \
  RINGSIM_INLINE unsigned __h##name##2_mask(H##2 a, H##2 b) {                                      \
    return (__h##name(a.x, b.x) ? 0xffffU : 0) | (__h##name(a.y, b.y) ? 0xffff0000U : 0);          \
  }
// If an operand is NaN, an ordered comparison is false and an unordered one is true.
#define RINGSIM_HALF_COMPARISON(H, name, op)                                                       \
  RINGSIM_HALF_PREDICATE(H, name, !__builtin_isunordered(a, b) && a op b)                          \
  RINGSIM_HALF_PREDICATE(H, name##u, __builtin_isunordered(a, b) || a op b)                        \
  RINGSIM_INLINE bool operator op(H a, H b) { return float{a} op float{b}; }                       \
  RINGSIM_INLINE bool operator op(H##2 a, H##2 b) { return a.x op b.x && a.y op b.y; }

#define RINGSIM_HALF_OPERATOR(T, op, function)                                                     \
  RINGSIM_INLINE T operator op(T a, T b) { return function(a, b); }                                \
  RINGSIM_INLINE T& operator op##=(T& a, T b) { return a = function(a, b); }
#define RINGSIM_HALF_INCREMENT(T, op, ...)                                                         \
  RINGSIM_INLINE T& operator op##op(T& a) { return a op##= __VA_ARGS__; }                          \
  RINGSIM_INLINE T operator op##op(T& a, int) {                                                    \
    const T old = a;                                                                               \
    return a op##= __VA_ARGS__, old;                                                               \
  }
// The variadic argument is the value 1 as a T.
#define RINGSIM_HALF_OPERATORS(T, count, divide, ...)                                              \
  RINGSIM_HALF_OPERATOR(T, +, __hadd##count) RINGSIM_HALF_OPERATOR(T, -, __hsub##count)            \
  RINGSIM_HALF_OPERATOR(T, *, __hmul##count) RINGSIM_HALF_OPERATOR(T, /, divide)                   \
  RINGSIM_HALF_INCREMENT(T, +, __VA_ARGS__) RINGSIM_HALF_INCREMENT(T, -, __VA_ARGS__)              \
  RINGSIM_INLINE T operator+(T a) { return a; }                                                    \
  RINGSIM_INLINE T operator-(T a) { return __hneg##count(a); }

#define RINGSIM_HALF_FUNCTIONS(H)                                                                  \
  RINGSIM_HALF_ARITHMETIC(H, __hadd, +) RINGSIM_HALF_ARITHMETIC(H, __hsub, -)                      \
  RINGSIM_HALF_ARITHMETIC(H, __hmul, *)                                                            \
  RINGSIM_INLINE H __hdiv(H a, H b) { return ring::dialect::to_double(a) / float{b}; }             \
  RINGSIM_INLINE H##2 __h2div(H##2 a, H##2 b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }     \
  RINGSIM_HALF_FMA(H, , r) RINGSIM_HALF_FMA(H, _sat, __saturatef(H(r)))                            \
  RINGSIM_HALF_FMA(H, _relu, r <= 0 ? 0 : r)                                                       \
  RINGSIM_HALF_BINARY(H, H, __hmin, , fmin(a, b)) RINGSIM_HALF_BINARY(H, H, __hmax, , fmax(a, b))  \
  RINGSIM_HALF_BINARY(H, H, __hmin, _nan, __builtin_isunordered(a, b) ? NAN : fmin(a, b))          \
  RINGSIM_HALF_BINARY(H, H, __hmax, _nan, __builtin_isunordered(a, b) ? NAN : fmax(a, b))          \
  RINGSIM_HALF_UNARY(H, __hneg, __hneg2, -a) RINGSIM_HALF_UNARY(H, __habs, __habs2, fabs(a))       \
  RINGSIM_HALF_UNARY(H, hrcp, h2rcp, 1 / a)                                                        \
  RINGSIM_HALF_UNARY(H, htanh_approx, h2tanh_approx, tanh(a))                                      \
  RINGSIM_HALF_MATH(H, sqrt) RINGSIM_HALF_MATH(H, rsqrt) RINGSIM_HALF_MATH(H, tanh)                \
  RINGSIM_HALF_MATH(H, exp) RINGSIM_HALF_MATH(H, exp2) RINGSIM_HALF_MATH(H, exp10)                 \
  RINGSIM_HALF_MATH(H, log) RINGSIM_HALF_MATH(H, log2) RINGSIM_HALF_MATH(H, log10)                 \
  RINGSIM_HALF_MATH(H, sin) RINGSIM_HALF_MATH(H, cos) RINGSIM_HALF_MATH(H, rint)                   \
  RINGSIM_HALF_MATH(H, ceil) RINGSIM_HALF_MATH(H, floor) RINGSIM_HALF_MATH(H, trunc)               \
  RINGSIM_HALF_COMPARISON(H, eq, ==) RINGSIM_HALF_COMPARISON(H, ne, !=)                            \
  RINGSIM_HALF_COMPARISON(H, lt, <) RINGSIM_HALF_COMPARISON(H, le, <=)                             \
  RINGSIM_HALF_COMPARISON(H, gt, >) RINGSIM_HALF_COMPARISON(H, ge, >=)                             \
  RINGSIM_HALF_OPERATORS(H, , __hdiv, H(1)) RINGSIM_HALF_OPERATORS(H##2, 2, __h2div, H##2(1, 1))   \
                                                                                                   \
  RINGSIM_INLINE bool __hisnan(H a) { return __hneu(a, a); }                                       \
  RINGSIM_INLINE H##2 __hisnan2(H##2 a) { return __hneu2(a, a); }                                  \
  RINGSIM_INLINE int __hisinf(H a) { return __builtin_isinf_sign(float{a}); }                      \
  /* Complex multiply-add. */                                                                      \
  RINGSIM_INLINE H##2 __hcmadd(H##2 a, H##2 b, H##2 c) {                                           \
    return __hfma2({-a.y, a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c));                            \
  }                                                                                                \
                                                                                                   \
  RINGSIM_INLINE H atomicAdd(H* address, H value) {                                                \
    for (unsigned short actual = 0;;) {                                                            \
      const unsigned short expected = actual;                                                      \
      const H old = H##_raw{expected};                                                             \
      actual = atomicCAS(reinterpret_cast<unsigned short*>(address), expected,                     \
                         H##_raw(old + value).x);                                                  \
      if (actual == expected) return old;                                                          \
    }                                                                                              \
  }                                                                                                \
  RINGSIM_INLINE H##2 atomicAdd(H##2* address, H##2 value) {                                       \
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};                     \
  }

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_HALF_FUNCTIONS(__half)
RINGSIM_HALF_FUNCTIONS(__nv_bfloat16)

#undef RINGSIM_HALF_FUNCTIONS
#undef RINGSIM_HALF_OPERATORS
#undef RINGSIM_HALF_INCREMENT
#undef RINGSIM_HALF_OPERATOR
#undef RINGSIM_HALF_COMPARISON
#undef RINGSIM_HALF_PREDICATE
#undef RINGSIM_HALF_ARITHMETIC
#undef RINGSIM_HALF_MATH
#undef RINGSIM_HALF_FMA
#undef RINGSIM_HALF_BINARY
#undef RINGSIM_HALF_UNARY
