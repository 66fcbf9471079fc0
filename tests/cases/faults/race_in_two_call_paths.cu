// The report has the callers of both accesses, and not those of the helper's other calls.
__device__ __noinline__ void store_value(int* address) { *address = threadIdx.x; }
__device__ __noinline__ void store_nested(int* address) { store_value(address); }
__global__ void run_kernel(int* out) {
  store_value(&out[1 + threadIdx.x]);
  if (threadIdx.x == 0) store_value(out);
  if (threadIdx.x == 1) store_nested(out);
}
