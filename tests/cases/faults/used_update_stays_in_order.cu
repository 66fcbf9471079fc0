// The flag's value depends on the result of the addition, so the addition cannot take effect later.
__global__ void run_kernel(int* out) {
  if (blockIdx.x == 0) {
    atomicExch(&out[32], atomicAdd(&out[0], 1) + 1);
  } else {
    while (atomicAdd(&out[32], 0) == 0) {}
    out[1] = atomicAdd(&out[0], 1);
  }
}
