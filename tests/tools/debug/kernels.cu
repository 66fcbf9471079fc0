// One bug of each kind that the debugger and the timeline handle differently. Tests locate a line by its trailing comment.
#include <cassert>

__global__ void race(unsigned* out) {
  __shared__ unsigned tile[64];
  const unsigned value = 100 + threadIdx.x;
  tile[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x == 40) {
    for (unsigned i = 0; i < 4; ++i) out[i] = value;
  }
  if (threadIdx.x == 3) atomicAdd(&out[1], value);
  __syncthreads();                               
}

__device__ unsigned dereference(const unsigned* pointer) {
  return *pointer;  // faults
}

__global__ void fault(unsigned* out) {
  const unsigned* null_or_valid = threadIdx.x == 5 ? nullptr : out;
  out[1 + threadIdx.x] = dereference(null_or_valid);
}

__global__ void hang(unsigned* out) {
  if (threadIdx.x == 7) {
    const unsigned expected = 42;
    while (atomicAdd(out, 0) != expected) continue;  // polls
  }
  __syncthreads();  // is blocked
}

__global__ void spin(unsigned* out) {
  const unsigned iteration_count = threadIdx.x + 9;
  while (threadIdx.x == 2) continue;  // spins
  out[threadIdx.x] = iteration_count;
}

__global__ void check(unsigned*) {
  const unsigned twice = 2 * threadIdx.x;
  assert(twice != 12);  // asserts
}

/// A race between blocks 300 and 700.
__global__ void distant_race(unsigned* out) {
  __syncthreads();
  if (threadIdx.x == 33 && (blockIdx.x == 300 || blockIdx.x == 700)) out[0] = blockIdx.x;
}
