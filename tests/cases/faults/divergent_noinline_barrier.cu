// Whole warps may call the helper from different lines. The lanes of one warp may not.
__device__ __noinline__ void sync_block() { __syncthreads(); }

__global__ void run_kernel(int* out) {
#ifdef BUG
  const bool is_first_group = threadIdx.x < 48;
#else
  const bool is_first_group = threadIdx.x < 32;
#endif
  if (is_first_group) {
    sync_block();
  } else {
    sync_block();
    out[threadIdx.x] = 1;
  }
}
