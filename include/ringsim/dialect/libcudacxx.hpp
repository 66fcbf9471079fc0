// libcu++ mirrors the standard library, so on the host compiler cuda::std is the standard library.
// Names that are declared in cuda::std itself, such as atomic, hide those of std. The helpers
// that libcu++ adds in <cuda/functional> and <cuda/cmath> are here too.
#pragma once

#include <ringsim/dialect/device.hpp>

namespace cuda {

namespace std {
using namespace ::std;
}

/// A byte count that is a multiple of `kAlignment`.
template <size_t kAlignment>
struct aligned_size_t {
  static constexpr size_t align = kAlignment;

  RINGSIM_INLINE constexpr explicit aligned_size_t(size_t size) : value(size) {}
  RINGSIM_INLINE constexpr operator size_t() const { return value; }

  size_t value;
};

template <class = void>
struct minimum {
  template <class A, class B>
  RINGSIM_INLINE constexpr auto operator()(A a, B b) const {
    return b < a ? b : a;
  }
};

template <class = void>
struct maximum {
  template <class A, class B>
  RINGSIM_INLINE constexpr auto operator()(A a, B b) const {
    return a < b ? b : a;
  }
};

template <class A, class B>
RINGSIM_INLINE constexpr auto ceil_div(A a, B b) {
  return a / b + (a % b != 0);
}

template <class A, class B>
RINGSIM_INLINE constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}

}  // namespace cuda
