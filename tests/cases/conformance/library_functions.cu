// Results of the 16-bit float, DPX, tuple, complex and floating-point atomic functions.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/atomic>
#include <cuda/std/complex>
#include <cuda/std/tuple>

#include "expect.cuh"

__device__ __half volatile_half;
__device__ float extrema[2];

__global__ void half_functions(unsigned* failed) {
  const __half one = make_opaque(1.0f), two = make_opaque(2), nan = CUDART_NAN_FP16;
  EXPECT(int(__half(make_opaque(-2.75f))) == -2 && short(CUDART_INF_FP16) == 32767 && int(nan) == 0);
  EXPECT(__half2ushort_rn(-two) == 0 && __half2ll_ru(__half(1.25f)) == 2 && __half2char_rz(300) == 127);
  EXPECT(__half_as_ushort(__ll2half_rz(make_opaque(1LL << 62))) == 0x7bff);
  EXPECT(__bfloat16_as_ushort(__ull2bfloat16_ru(make_opaque((1ULL << 63) + 1))) == 0x5f01);
  EXPECT(__bfloat16_as_ushort(__ll2bfloat16_rz(make_opaque(1 - (1LL << 62)))) == 0xde7f);
  EXPECT(__hequ(nan, one) && !__heq(nan, nan) && !__hne(nan, one) && nan != nan);
  EXPECT(__hisnan(__hmax_nan(nan, one)) && __hmax(nan, one) == one);
  EXPECT(__hfma_relu(-two, two, one) == CUDART_ZERO_FP16 && __hfma_sat(two, two, one) == one);

  __half2 pair(one, two);
  EXPECT(__hlt2_mask(pair, __half2(two, two)) == 0xffff && !(pair < __half2(two, two)));
  EXPECT(__hcmadd(pair, __half2(3, 4), __half2(10, 20)) == __half2(5, 30));
  EXPECT(pair++ == __half2(1, 2) && pair == __half2(2, 3));
  EXPECT(__half(__nv_bfloat16(two)) == two);

  volatile __half* const pointer = &volatile_half;
  *pointer = two;
  EXPECT(__half(*pointer) == two);
}

__global__ void integer_functions(unsigned* failed) {
  bool high, low;
  EXPECT(__vibmin_s16x2(make_opaque(0xffff0005u), 0x00010004u, &high, &low) == 0xffff0004u && high && !low);
  EXPECT(__vibmax_u32(make_opaque(3u), 3u, &high) == 3 && high);
  EXPECT(__viaddmax_s16x2_relu(make_opaque(0x7fff0001u), 0x00010001u, 0xfffe0001u) == 2);
  EXPECT(__vimin_s32_relu(make_opaque(-4), 2) == 0 && __nv_bswap32(make_opaque(0x01020304u)) == 0x04030201);
  EXPECT(fabs(cyl_bessel_i0(make_opaque(1.0)) - 1.2660658777520082) < 1e-14);
  EXPECT(fabs(cyl_bessel_i1(make_opaque(-2.0)) + 1.5906368546373291) < 1e-14);
}

__global__ void standard_types(unsigned* failed) {
  namespace cs = cuda::std;
  int first = 0;
  float second = 0;
  cs::tie(first, second) = cs::make_tuple(make_opaque(3), 0.5f);
  EXPECT(first == 3 && second == 0.5f);
  auto [a, b, c] = cs::tuple_cat(cs::tie(first), cs::make_pair('x', 2.0));
  a = 4;
  EXPECT(first == 4 && b == 'x' && c == 2.0 && cs::tuple(1, 9) < cs::tuple(2, 0));

  extrema[0] = 0.0f;
  extrema[1] = NAN;
  cuda::atomic_ref<float>(extrema[0]).fetch_min(-0.0f);
  cuda::atomic_ref<float>(extrema[1]).fetch_max(1.0f);
  EXPECT(!signbit(extrema[0]) && isnan(extrema[1]));

  const cs::complex<float> z(make_opaque(3.0f), 4.0f);
  EXPECT(abs(z) == 5 && z * conj(z) == 25.0f && (1.0f - z).imag() == -4);
}
