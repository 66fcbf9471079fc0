// A fence at block scope orders the two stores only for the threads of block 0.
__global__ void run_kernel(volatile int* out) {
  if (blockIdx.x == 0) {
    out[0] = 1;
#ifdef BUG
    __threadfence_block();
#else
    __threadfence();
#endif
    out[32] = 1;
  } else {
    while (out[32] == 0) {}
    out[0] = 2;
  }
}
