// Runs the exact intrinsics over edge values and random bits, and stores one hash for each function.
// A function's index in `hashes` is its position below, with the macros expanded.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ unsigned long long scramble(unsigned long long x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15ull + 1;
  return (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
}

// Half of the bytes are 0, 0x7f, 0x80 or 0xff.
__device__ unsigned long long draw(unsigned stream) {
  const unsigned long long seed = scramble(8 * threadIdx.x + stream + 1);
  unsigned long long bits = 0;
  for (unsigned i = 0; i < 8; ++i) {
    const unsigned roll = scramble(seed + i) >> 40;
    bits = bits << 8 | ((roll & 4 ? 0xff807f00u >> roll % 4 * 8 : roll >> 8) & 255);
  }
  return bits;
}

struct Hashes {
  __device__ __noinline__ void add_bits(unsigned long long bits) {
    atomicAdd(next++, unsigned(scramble(bits + 977 * threadIdx.x) >> 32));
  }
  template <class T>
  __device__ void add(T value) { add_bits(value); }
  __device__ void add(double value) { add_bits(isnan(value) ? 1 : __double_as_longlong(value)); }
  __device__ void add(float value) { add(double(value)); }
  __device__ void add(half value) { add(__half2float(value)); }
  __device__ void add(nv_bfloat16 value) { add(__bfloat162float(value)); }

  unsigned* next;
};

#define ONE(name, ...) out.add(name(__VA_ARGS__));
#define WIDTHS(name, ...) ONE(name##2, __VA_ARGS__) ONE(name##4, __VA_ARGS__)
#define SIGNS(name) WIDTHS(name##s, x, y) WIDTHS(name##u, x, y)
#define MODES(name, ...) \
  ONE(name##_rn, __VA_ARGS__) ONE(name##_rz, __VA_ARGS__) ONE(name##_ru, __VA_ARGS__) ONE(name##_rd, __VA_ARGS__)

__global__ void sweep_integers(unsigned* hashes) {
  Hashes out{hashes};
  const unsigned x = draw(0), y = draw(1), z = draw(2);
  WIDTHS(__vabs, x) WIDTHS(__vabsss, x) WIDTHS(__vneg, x) WIDTHS(__vnegss, x)
  WIDTHS(__vadd, x, y) WIDTHS(__vaddss, x, y) WIDTHS(__vaddus, x, y) WIDTHS(__vhaddu, x, y)
  WIDTHS(__vsub, x, y) WIDTHS(__vsubss, x, y) WIDTHS(__vsubus, x, y)
  WIDTHS(__vcmpeq, x, y) WIDTHS(__vsetne, x, y)
  SIGNS(__vabsdiff) SIGNS(__vavg) SIGNS(__vmin) SIGNS(__vmax) SIGNS(__vsad)
  SIGNS(__vcmplt) SIGNS(__vcmpge) SIGNS(__vsetle) SIGNS(__vsetgt)
  ONE(__dp4a, x, y, z) ONE(__dp4a, int(x), int(y), int(z))
  ONE(__dp2a_lo, x, y, z) ONE(__dp2a_hi, int(x), int(y), int(z))
  ONE(__byte_perm, x, y, z) ONE(__mul24, x, y) ONE(__sad, x, y, z) ONE(__usad, x, y, z)
  ONE(__hadd, int(x), int(y)) ONE(__rhadd, x, y) ONE(__uhadd, x, y) ONE(__urhadd, x, y)
  ONE(__fns, x, y % 32, int(z % 9) - 4) ONE(__mul64hi, draw(3), draw(4))
}

__global__ void sweep_rounding(unsigned* hashes) {
  Hashes out{hashes};
  const unsigned long long n = draw(0);
  // Every second thread uses moderate magnitudes, which exercise rounding.
  const bool wild = threadIdx.x % 2;
  const float f = wild ? __uint_as_float(draw(1)) : int(draw(1)) * 0x1p-17f;
  const float g = wild ? __uint_as_float(draw(2)) : int(draw(2)) * 0x1p-27f;
  const double d = wild ? __longlong_as_double(draw(3)) : (long long)draw(3) * 0x1p-31;
  MODES(__float2int, f) MODES(__float2uint, f) MODES(__float2ll, f) MODES(__float2ull, f)
  MODES(__double2int, d) MODES(__double2uint, d) MODES(__double2ll, d) MODES(__double2ull, d)
  MODES(__int2float, n) MODES(__uint2float, n) MODES(__ll2float, n) MODES(__ull2float, n)
  MODES(__ll2double, n) MODES(__ull2double, n) MODES(__double2float, d)
  MODES(__fadd, f, g) MODES(__fsub, f, g) MODES(__fmul, f, g) MODES(__fdiv, f, g)
  MODES(__frcp, f) MODES(__fsqrt, f) MODES(__fmaf, f, g, f)
  MODES(__dadd, d, f) MODES(__dmul, d, f) MODES(__ddiv, d, f) MODES(__dsqrt, d) MODES(__fma, d, f, d)
  MODES(__float2half, f) MODES(__float2bfloat16, f) MODES(__int2half, int(n) >> 14)
  ONE(__hadd, half(f), half(g)) ONE(__hmul, half(f), half(g)) ONE(__hfma, half(f), half(g), half(g))
  ONE(__hadd, nv_bfloat16(f), nv_bfloat16(g)) ONE(__hmax, half(f), half(g))
}
