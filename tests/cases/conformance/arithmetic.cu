// Integer, conversion and math functions, at values derived from CUDA's manuals.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

#include "expect.cuh"

__global__ void integers(unsigned* failed) {
  EXPECT(min(make_opaque(-1), 1u) == 1 && max(make_opaque(-1), 1) == 1 && min(make_opaque(2ll), 3ll) == 2);
  EXPECT(abs(make_opaque(-3)) == 3 && abs(make_opaque(-0.5f)) == 0.5f && llabs(make_opaque(-4ll)) == 4);
  EXPECT(__mul24(make_opaque(0xffffff), 2) == -2 && __mul64hi(make_opaque(-1ll), 1) == -1);
  EXPECT(__umul64hi(make_opaque(~0ull), ~0ull) == ~1ull && __brevll(make_opaque(3ull)) == 3ull << 62);
  EXPECT(__hadd(make_opaque(INT_MAX), INT_MAX - 1) == INT_MAX - 1 && __rhadd(make_opaque(-3), 0) == -1);
  EXPECT(__sad(make_opaque(-2), 3, 1) == 6 && __usad(make_opaque(2u), 7, 1) == 6);
  EXPECT(__funnelshift_lc(make_opaque(5u), 9, 40) == 5 && __funnelshift_rc(make_opaque(5u), 9, 40) == 9);
  EXPECT(__fns(make_opaque(0xaaaaaaaau), 3, 2) == 5 && __fns(make_opaque(0xaaaaaaaau), 2, -1) == 1);
  EXPECT(__fns(make_opaque(0xaaaaaaaau), 2, 0) == kAll && __fns(make_opaque(1u), 0, 2) == kAll);
  EXPECT(__dp4a(make_opaque(0x01ff0203), 0x04030201, 10) == 18 && __dp4a(make_opaque(0xffu), 2u, 0u) == 510);
  EXPECT(__vadd4(make_opaque(0x01ff80ffu), 0x01018001) == 0x02000000);
  EXPECT(__vaddss4(make_opaque(0x7f80017fu), 0x01ff0180) == 0x7f8002ff);
  EXPECT(__vsubus2(make_opaque(0x00050001u), 0x00020003) == 0x00030000);
  EXPECT(__vcmplts4(make_opaque(0x80007f01u), 0x00008002) == 0xff0000ff);
  EXPECT(__vabsss4(make_opaque(0x80ff0001u)) == 0x7f010001 && __vsadu4(make_opaque(0xff000102u), 0x0201) == 257);
}

__global__ void conversions(unsigned* failed) {
  const float nan = make_opaque(CUDART_NAN_F);
  EXPECT(__double2int_rn(make_opaque(1e10)) == INT_MAX && __double2uint_rd(make_opaque(-0.5)) == 0);
  EXPECT(__float2ll_ru(make_opaque(-1e30f)) == LLONG_MIN && __float2ull_rz(make_opaque(1e30f)) == ~0ull);
  EXPECT(__float2int_rn(nan) == 0 && __float2ll_rn(nan) == LLONG_MIN);
  EXPECT(__double2int_rz(nan) == INT_MIN && __double2ull_rz(nan) == 1ull << 63);
  EXPECT(__int2float_rz(make_opaque(16777219)) == 16777218 && __int2float_rn(make_opaque(16777219)) == 16777220);
  EXPECT(__int2float_rd(make_opaque(-16777217)) == -16777218 && __uint2float_rd(make_opaque(kAll)) < 0x1p32f);
  EXPECT(__double2float_rz(make_opaque(1e300)) == CUDART_MAX_NORMAL_F);
  EXPECT(__double2float_ru(make_opaque(1e-300)) == CUDART_MIN_DENORM_F);
  EXPECT(__fadd_ru(make_opaque(1.0f), 1e-20f) == 1 + 0x1p-23f && __fadd_rn(make_opaque(1.0f), 1e-20f) == 1);
  EXPECT(__fadd_rz(1.0f, -1e-20f) == 1 - 0x1p-24f && signbit(__fsub_rd(make_opaque(1.0f), 1)));
  EXPECT(__ddiv_ru(make_opaque(1.0), 3) - __ddiv_rd(make_opaque(1.0), 3) == 0x1p-54);
  EXPECT(__fsqrt_ru(make_opaque(2.0f)) - __fsqrt_rd(make_opaque(2.0f)) == 0x1p-23f);
  EXPECT(__fmaf_rd(make_opaque(1e-20f), -1e-20f, 1) < 1 && make_opaque(1.0f) + 1e-20f == 1);
  EXPECT(__hiloint2double(make_opaque(0x3ff00000), -1) == 1 + 0x1p-20 - 0x1p-52);
}

__device__ bool near(double seen, double wanted, double tolerance = 1e-5) {
  return fabs(seen - wanted) <= tolerance * fabs(wanted);
}

__global__ void maths(unsigned* failed) {
  static_assert(sizeof(sqrt(2.0f)) == 4 && sizeof(pow(2.0f, 2.0f)) == 4 && sizeof(sqrt(2)) == 8);
  EXPECT(signbit(fminf(make_opaque(0.0f), -0.0f)) && !signbit(fmax(make_opaque(-0.0), 0.0)));
  EXPECT(max(make_opaque(NAN), 1.0f) == 1 && isnan(make_opaque(NAN)) && isinf(make_opaque(-INFINITY)));
  EXPECT(rintf(make_opaque(2.5f)) == 2 && roundf(make_opaque(2.5f)) == 3 && lround(make_opaque(-2.5)) == -3);
  EXPECT(near(rsqrtf(make_opaque(4.0f)), 0.5) && near(__expf(make_opaque(1.0f)), M_E));
  EXPECT(sinpi(make_opaque(3.0)) == 0 && cospif(make_opaque(0.5f)) == 0 && near(sinpi(make_opaque(7 / 6.0)), -0.5));
  EXPECT(near(erfinv(make_opaque(0.5)), 0.4769362762044699, 1e-14) && near(erfinv(make_opaque(1e-20)), 8.862269e-21));
  EXPECT(near(normcdfinv(make_opaque(0.025)), -1.959963984540054, 1e-14));
  EXPECT(near(erfc(erfcinv(make_opaque(1e-200))), 1e-200, 1e-10) && near(erfcx(make_opaque(100.0)), 0.00564161));
  EXPECT(near(norm3df(make_opaque(2.0f), 3, 6), 7) && __fdividef(make_opaque(1.0f), 0x1p127f) == 0);

  // These initialize their output arguments.
  __shared__ float sine, cosine, whole;
  __shared__ int exponent, quotient;
  sincosf(make_opaque(CUDART_PI_F / 6), &sine, &cosine);
  EXPECT(near(sine, 0.5) && near(cosine, 0.8660254));
  EXPECT(modff(make_opaque(-2.25f), &whole) == -0.25f && whole == -2);
  EXPECT(frexpf(make_opaque(12.0f), &exponent) == 0.75f && exponent == 4);
  EXPECT(remquof(make_opaque(7.0f), 2, &quotient) == -1 && quotient % 8 == 4);
}

__device__ __half half_sum;

__global__ void halves(unsigned* failed) {
  EXPECT(__half_as_ushort(__float2half(make_opaque(1.0f))) == 0x3c00 && sizeof(half2) == 4);
  EXPECT(__half_as_ushort(__float2half(make_opaque(65520.0f))) == 0x7c00);
  EXPECT(__half_as_ushort(__float2half_rz(make_opaque(1e9f))) == 0x7bff);
  EXPECT(__half_as_ushort(__float2half_ru(make_opaque(1e-9f))) == 1);
  EXPECT(__half2float(half(make_opaque(2048.0f)) + half(1.0f)) == 2048 && half(1.0f) < half(2.0f));
  EXPECT(__bfloat16_as_ushort(__float2bfloat16(make_opaque(-3.1415927f))) == 0xc049);
  const half2 pair = __shfl_xor_sync(kAll, __floats2half2_rn(threadIdx.x, 0.5f), 1);
  EXPECT(__low2float(__hfma2(pair, pair, pair)) == (threadIdx.x ^ 1) * ((threadIdx.x ^ 1) + 1));
  atomicAdd(&half_sum, __high2half(pair));
  __syncthreads();
  EXPECT(__half2int_rn(half_sum) == 16);
}
