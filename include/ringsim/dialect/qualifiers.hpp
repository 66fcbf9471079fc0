// CUDA's function and variable qualifiers.
#pragma once

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/markers.hpp>
#include <ringsim/dialect/noinline.hpp>

/// A wrapper that leaves no frame at any optimisation level, so that its operations are attributed
/// to its caller's line.
#define RINGSIM_INLINE inline __attribute__((always_inline))

/// Marks a declaration whose every use is a compile error, at the user's line, that names `what`.
#define RINGSIM_REFUSED(what) __attribute__((unavailable("ringsim does not simulate " what)))

#define __host__
#define __device__
#define __global__
#define __managed__
#define __grid_constant__
#define __maxnreg__(...)
#define __inline_hint__
#define __forceinline__ RINGSIM_INLINE
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#ifndef RINGSIM_DEVICE_CODE

#define __constant__
#define __launch_bounds__(...)
#define __shared__

#else

#define __constant__ __align__(::ring::dialect::kConstantAlignment)
#define __launch_bounds__(...) RINGSIM_LAUNCH_BOUND(::ring::dialect::get_launch_bound(__VA_ARGS__))

// The simulator allocates thread-local storage per block. `used` keeps the reads of a variable that
// is never written, and the writes of one that is never read.
#define __shared__ thread_local __attribute__((used, aligned(::ring::abi::kSharedSpacing)))

// A host compiler would move restricted accesses across a barrier, which it sees as an ordinary
// call.
#define __restrict__
#define __restrict

namespace ring::dialect {

using Bytes = unsigned long;

template <Bytes kBytes>
constexpr Bytes get_alignment() {
  return kBytes;
}

template <class Function>
inline constexpr Bytes kParameterAlignment = 0;
template <class Parameter>
inline constexpr Bytes kParameterAlignment<Bytes(Parameter)> = alignof(Parameter);

template <class Function>
constexpr Bytes get_alignment() {
  return kParameterAlignment<Function>;
}

}  // namespace ring::dialect

// C++ allows no alignas after thread_local, so `__shared__ alignas(16) T x` needs the attribute.
// `Bytes(x)` is a number when x is one, and a function type when x is a type.
#define alignas(...) \
  __attribute__((aligned(::ring::dialect::get_alignment<::ring::dialect::Bytes(__VA_ARGS__)>())))

#endif
