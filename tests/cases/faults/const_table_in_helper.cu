__device__ const int weights[4] = {1, 2, 3, 4}, offsets[4] = {5, 6, 7, 8};
__device__ __noinline__ int read_element(const int* values, int index) { return values[index]; }
__global__ void run_kernel(int* out) { out[threadIdx.x] = read_element(offsets, 0) + read_element(weights, threadIdx.x); }
