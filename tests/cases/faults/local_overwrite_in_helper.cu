#ifdef BUG
constexpr int kExtra = 1;
#else
constexpr int kExtra = 0;
#endif
__device__ __noinline__ void fill_values(int* values, int count) {
  for (int i = 0; i < count + kExtra; ++i) values[i] = i;
}
__global__ void run_kernel(int* out, int count) {
  int values[6];
  fill_values(values, count);
  out[threadIdx.x] = values[threadIdx.x];
}
