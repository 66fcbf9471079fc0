#include <cuda_runtime.h>

__global__ void store(char1* out) { *out = make_char1(1); }
