#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void run_kernel(const __half* in, __nv_bfloat16* out, __half2* pairs, __half scale) {
  const unsigned i = threadIdx.x;
  out[i] = __float2bfloat16(__half2float(in[i] * scale));
  pairs[i] = __halves2half2(pairs[i].y, in[i]);
}
