// The built-in vector types, with CUDA's alignments.
#pragma once

#include <ringsim/dialect/qualifiers.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define RINGSIM_VECTOR4(name, T, bytes) \
  struct __align__(bytes) name {        \
    T x, y, z, w;                       \
  };                                    \
  RINGSIM_INLINE constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define RINGSIM_VECTORS(name, T)                                                       \
  struct name##1 { T x; };                                                             \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                 \
  struct name##3 { T x, y, z; };                                                       \
  RINGSIM_INLINE constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  RINGSIM_INLINE constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  RINGSIM_INLINE constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  RINGSIM_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define RINGSIM_WIDE_VECTORS(name, T) \
  RINGSIM_VECTORS(name, T)            \
  RINGSIM_VECTOR4(name##4_16a, T, 16) \
  RINGSIM_VECTOR4(name##4_32a, T, 32)
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_VECTORS(char, signed char)
RINGSIM_VECTORS(uchar, unsigned char)
RINGSIM_VECTORS(short, short)
RINGSIM_VECTORS(ushort, unsigned short)
RINGSIM_VECTORS(int, int)
RINGSIM_VECTORS(uint, unsigned)
RINGSIM_VECTORS(float, float)
RINGSIM_WIDE_VECTORS(long, long)
RINGSIM_WIDE_VECTORS(ulong, unsigned long)
RINGSIM_WIDE_VECTORS(longlong, long long)
RINGSIM_WIDE_VECTORS(ulonglong, unsigned long long)
RINGSIM_WIDE_VECTORS(double, double)

#undef RINGSIM_WIDE_VECTORS
#undef RINGSIM_VECTORS
#undef RINGSIM_VECTOR4

struct dim3 {
  RINGSIM_INLINE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  RINGSIM_INLINE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  RINGSIM_INLINE constexpr operator uint3() const { return {x, y, z}; }

  unsigned x, y, z;
};
