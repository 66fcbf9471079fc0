#include <cuda/barrier>
__global__ void run_kernel(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> ready;
  if (threadIdx.x == 0) init(&ready, 64);
  __syncthreads();
  ready.arrive_and_wait();
}
