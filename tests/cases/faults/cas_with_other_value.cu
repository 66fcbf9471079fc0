// Only a load whose value the next step expects is exempt.
__global__ void run_kernel(int* out) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  int expected = out[0];
  out[1 + id] = expected;
#ifdef BUG
  expected = -1;
#endif
  for (int actual; (actual = atomicCAS(out, expected, max(expected, id))) != expected;) expected = actual;
}
