// The litmus test 2+2W. Both first stores can be final only if a block's stores are reordered.
__global__ void run_kernel(volatile int* out) {
  out[32 * blockIdx.x] = 1;
#ifndef BUG
  __threadfence();
#endif
  out[32 * (1 - blockIdx.x)] = 2;
}

__global__ void check_final_values(int* out) { assert(out[0] == 2 || out[32] == 2); }
