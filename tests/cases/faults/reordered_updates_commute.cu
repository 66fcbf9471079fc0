// Additions that take effect out of order are never lost.
__global__ void run_kernel(int* out) {
  for (int i = 0; i < 8; ++i) atomicAdd(&out[(threadIdx.x + blockIdx.x + i) % 4], 1);
}
