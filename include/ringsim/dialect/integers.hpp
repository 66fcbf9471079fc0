// Integer intrinsics, and min and max.
#pragma once

#include <ringsim/dialect/words.hpp>

RINGSIM_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
RINGSIM_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
RINGSIM_INLINE int __ffs(int x) { return __builtin_ffs(x); }
RINGSIM_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
RINGSIM_INLINE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
RINGSIM_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }

RINGSIM_INLINE unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}
RINGSIM_INLINE unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

RINGSIM_INLINE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
RINGSIM_INLINE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
RINGSIM_INLINE unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}

/// The position of the `offset`th set bit from `base`, counted downward if `offset` is negative.
RINGSIM_INLINE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

RINGSIM_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const unsigned long long bytes = 1ULL * y << 32 | x;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

RINGSIM_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
RINGSIM_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) >> (shift < 32 ? shift : 32);
}
RINGSIM_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
RINGSIM_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

RINGSIM_INLINE int __mulhi(int x, int y) { return static_cast<int>(1LL * x * y >> 32); }
RINGSIM_INLINE unsigned __umulhi(unsigned x, unsigned y) { return 1ULL * x * y >> 32; }
RINGSIM_INLINE long long __mul64hi(long long x, long long y) {
  return static_cast<long long>(static_cast<__int128_t>(x) * y >> 64);
}
RINGSIM_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<__uint128_t>(x) * y >> 64;
}
RINGSIM_INLINE int __mul24(int x, int y) {
  return static_cast<int>(1LL * (static_cast<int>(x * 256U) >> 8) *
                          (static_cast<int>(y * 256U) >> 8));
}
RINGSIM_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

RINGSIM_INLINE int __hadd(int x, int y) { return static_cast<int>((0LL + x + y) >> 1); }
RINGSIM_INLINE int __rhadd(int x, int y) { return static_cast<int>((1LL + x + y) >> 1); }
RINGSIM_INLINE unsigned __uhadd(unsigned x, unsigned y) { return (0ULL + x + y) >> 1; }
RINGSIM_INLINE unsigned __urhadd(unsigned x, unsigned y) { return (1ULL + x + y) >> 1; }
RINGSIM_INLINE unsigned __sad(int x, int y, unsigned z) { return x > y ? z + x - y : z + y - x; }
RINGSIM_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return x > y ? z + x - y : z + y - x;
}

// Like CUDA's, these convert a signed and an unsigned argument to unsigned.
#define RINGSIM_MIN_MAX(min, max, Result, A, B) \
  RINGSIM_INLINE Result min(A a, B b) {         \
    const Result x = a, y = b;                  \
    return y < x ? y : x;                       \
  }                                             \
  RINGSIM_INLINE Result max(A a, B b) {         \
    const Result x = a, y = b;                  \
    return x < y ? y : x;                       \
  }
#define RINGSIM_MIN_MAX_OF_WIDTH(Signed, Unsigned)        \
  RINGSIM_MIN_MAX(min, max, Signed, Signed, Signed)       \
  RINGSIM_MIN_MAX(min, max, Unsigned, Unsigned, Unsigned) \
  RINGSIM_MIN_MAX(min, max, Unsigned, Signed, Unsigned)   \
  RINGSIM_MIN_MAX(min, max, Unsigned, Unsigned, Signed)

RINGSIM_MIN_MAX_OF_WIDTH(int, unsigned)
RINGSIM_MIN_MAX_OF_WIDTH(long, unsigned long)
RINGSIM_MIN_MAX_OF_WIDTH(long long, unsigned long long)
RINGSIM_MIN_MAX(umin, umax, unsigned, unsigned, unsigned)
RINGSIM_MIN_MAX(llmin, llmax, long long, long long, long long)
RINGSIM_MIN_MAX(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)

#undef RINGSIM_MIN_MAX_OF_WIDTH
#undef RINGSIM_MIN_MAX
