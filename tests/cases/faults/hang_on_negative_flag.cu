__global__ void run_kernel(int* out) {
  atomicExch(out, -1);
  while (atomicAdd(out, 0) != 1) {}
}
