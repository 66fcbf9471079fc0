// Two warps hand over a slot in shared memory. The clear of the slot can overwrite the next value.
__global__ void run_kernel(int* out) {
  __shared__ volatile int slot, is_free;
  if (threadIdx.x == 0) slot = 5, is_free = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    slot = 0;
#ifndef BUG
    __threadfence_block();
#endif
    is_free = 1;
  } else if (threadIdx.x == 32) {
    while (is_free == 0) {}
    slot = 7;
  }
  __syncthreads();
  if (threadIdx.x == 0) out[0] = slot;
}
