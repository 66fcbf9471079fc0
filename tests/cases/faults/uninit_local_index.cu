__global__ void run_kernel(int* out, int has_offset) {
  int offset;
#ifndef BUG
  offset = 0;
#endif
  if (has_offset) offset = 4;
  out[offset + threadIdx.x] = 1;
}
