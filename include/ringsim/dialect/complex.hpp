// cuda::std::complex, which is aligned to its size. std::complex does the arithmetic.
#pragma once

#include <complex>

#include <ringsim/dialect/libcudacxx.hpp>

namespace cuda::std {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and names.
#define RINGSIM_COMPLEX_OPERATOR(op)                                                        \
  friend constexpr complex operator op(complex a, complex b) { return Host(a) op Host(b); } \
  friend constexpr complex operator op(complex a, T b) { return Host(a) op b; }             \
  friend constexpr complex operator op(T a, complex b) { return a op Host(b); }             \
  constexpr complex& operator op## = (complex other) { return *this = *this op other; }     \
  constexpr complex& operator op## = (T other) { return *this = *this op other; }

template <class T>
class __align__(2 * sizeof(T)) complex {
  using Host = ::std::complex<T>;

 public:
  using value_type = T;

  constexpr complex(T real = T(), T imag = T()) : re(real), im(imag) {}
  template <class U>
  constexpr explicit(sizeof(U) > sizeof(T)) complex(complex<U> other)
      : re(other.real()), im(other.imag()) {}
  template <class U>
  constexpr complex(::std::complex<U> other) : re(other.real()), im(other.imag()) {}
  constexpr operator Host() const { return {re, im}; }

  constexpr T real() const { return re; }
  constexpr T imag() const { return im; }
  constexpr void real(T value) { re = value; }
  constexpr void imag(T value) { im = value; }

  RINGSIM_COMPLEX_OPERATOR(+)
  RINGSIM_COMPLEX_OPERATOR(-)
  RINGSIM_COMPLEX_OPERATOR(*)
  RINGSIM_COMPLEX_OPERATOR(/)
  constexpr complex operator+() const { return *this; }
  constexpr complex operator-() const { return {-re, -im}; }
  friend constexpr bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }

 private:
  T re, im;
};

#define RINGSIM_COMPLEX_FUNCTION(Result, name) \
  using ::std::name;                           \
  template <class T>                           \
  constexpr Result name(complex<T> z) {        \
    return ::std::name(::std::complex<T>(z));  \
  }
#define RINGSIM_TO_REAL(name) RINGSIM_COMPLEX_FUNCTION(T, name)
#define RINGSIM_TO_COMPLEX(name) RINGSIM_COMPLEX_FUNCTION(complex<T>, name)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
RINGSIM_TO_REAL(real) RINGSIM_TO_REAL(imag) RINGSIM_TO_REAL(abs) RINGSIM_TO_REAL(arg)
RINGSIM_TO_REAL(norm) RINGSIM_TO_COMPLEX(conj) RINGSIM_TO_COMPLEX(proj) RINGSIM_TO_COMPLEX(sqrt)
RINGSIM_TO_COMPLEX(exp) RINGSIM_TO_COMPLEX(log) RINGSIM_TO_COMPLEX(log10)
RINGSIM_TO_COMPLEX(sin) RINGSIM_TO_COMPLEX(cos) RINGSIM_TO_COMPLEX(tan)
RINGSIM_TO_COMPLEX(asin) RINGSIM_TO_COMPLEX(acos) RINGSIM_TO_COMPLEX(atan)
RINGSIM_TO_COMPLEX(sinh) RINGSIM_TO_COMPLEX(cosh) RINGSIM_TO_COMPLEX(tanh)
RINGSIM_TO_COMPLEX(asinh) RINGSIM_TO_COMPLEX(acosh) RINGSIM_TO_COMPLEX(atanh)

using ::std::pow;
// clang-format on

template <class T, class Exponent>
complex<T> pow(complex<T> base, Exponent exponent) {
  return ::std::pow(::std::complex<T>(base), ::std::complex<T>(complex<T>(exponent)));
}
template <class Base, class T>
  requires ::std::is_arithmetic_v<Base>
complex<T> pow(Base base, complex<T> exponent) {
  return pow(complex<T>(base), exponent);
}
template <class T>
complex<T> polar(T magnitude, T angle = T()) {
  return ::std::polar(magnitude, angle);
}

#undef RINGSIM_TO_COMPLEX
#undef RINGSIM_TO_REAL
#undef RINGSIM_COMPLEX_FUNCTION
#undef RINGSIM_COMPLEX_OPERATOR

}  // namespace cuda::std
