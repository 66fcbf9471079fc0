// The consumer does not wait for the producer. A __syncthreads() in either branch would diverge.
#include <cuda/barrier>
__global__ void run_kernel(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> full;
  __shared__ int stage[32];
  if (threadIdx.x == 0) init(&full, 64);
  if (threadIdx.x < 32) stage[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x < 32) {
    stage[threadIdx.x] = 1;
    (void)full.arrive();
  } else {
    out[threadIdx.x] = stage[threadIdx.x - 32];
  }
}
