// Without an acquire, the last block's barrier orders its volatile reads, but not its plain ones.
__global__ void run_kernel(int* out) {
  __shared__ bool is_last_block;
  if (threadIdx.x == 0) {
    int* partial_sum = &out[32 + blockIdx.x];
    *partial_sum = 1;
    __threadfence();
    is_last_block = atomicAdd(&out[1], 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last_block || threadIdx.x >= gridDim.x) return;
  int* partial_sums = &out[32];
  atomicAdd(&out[0], partial_sums[threadIdx.x]);
}
