#include <cuda/std/span>
__global__ void run_kernel(int* out) {
  const cuda::std::span<int> head(out, 4);
  head[threadIdx.x] = 1;
}
