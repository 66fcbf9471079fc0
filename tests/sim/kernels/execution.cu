// Schedules, warps and barriers, and faults.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

__device__ unsigned launches = 40;

__global__ void take_tickets(unsigned* out) {
  out[1 + atomicAdd(&out[0], 1u)] = blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void mixes_all_step_kinds(unsigned* out) {
  const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t % 50 > 40) return;
  unsigned mixed = 0;
  for (unsigned round = 0; round < 6; ++round) {
    if ((t + round) % 5 == 0) mixed += atomicAdd(&out[0], 1u);
    if (round % 2) mixed += __ballot_sync(~0u, mixed % 2);
    if (t % 7 == round) mixed += __activemask();
    if (round % 3 == 0) __syncthreads();
  }
  out[1 + t] = mixed;
}

__global__ void stores_addresses(unsigned* out) {
  __shared__ unsigned shared;
  unsigned local = 0;
  __syncthreads();
  void* heap = malloc(4);
  auto* addresses = reinterpret_cast<const void**>(out) + 5 * (blockIdx.x * blockDim.x + threadIdx.x);
  for (const void* address : {(void*)out, (void*)&launches, (void*)&shared, (void*)&local, heap})
    *addresses++ = address;
}

__global__ void count_launches(unsigned* out) { out[0] = ++launches; }

__global__ void some_threads_wait(unsigned* out) {
  const unsigned t = threadIdx.x + blockDim.x * threadIdx.y;
  if (t % 37 != 5) return;
  atomicAdd(&out[0], __syncthreads_count(1));
}

__global__ void active_masks(unsigned* out) {
  if (threadIdx.x % 2) out[threadIdx.x] = __activemask();
}

__global__ void prints(unsigned*) { printf("thread %u of %s\n", threadIdx.x, "one"); }

__global__ void fetches_from_an_absent_lane(unsigned* out) {
  out[threadIdx.x] = __shfl_down_sync(~0u, 1u, 1);
}

__global__ void masks_disagree(unsigned*) {
  if (threadIdx.x < 16) {
    __syncwarp(0x00ffffffu);  // here
  } else {
    __syncwarp(~0u);  // here
  }
}

__global__ void invalid_shuffle_width(unsigned* out) {
  out[0] = __shfl_sync(~0u, 1, 0, 12);  // here
}

__global__ void barriers_in_both_branches(unsigned* out) {
  if (threadIdx.x % 2) {
    out[threadIdx.x] = 1;
    __syncthreads();  // here
  } else {
    out[threadIdx.x] = 2;
    __syncthreads();  // here
  }
}

__global__ void grid_barrier(unsigned*) {
  cooperative_groups::this_grid().sync();  // here
}

__global__ void asserts(unsigned*) {
  assert(blockIdx.x != 2 || threadIdx.x != 50);  // here
}

__global__ void asserts_before_others_compute(unsigned* out) {
  assert(atomicAdd(out, 1) != 0);  // here
  unsigned x = threadIdx.x;
  for (unsigned long long i = 0; i < 1ull << 40; ++i) x = x * x + i;
  out[1 + threadIdx.x] = x;
}

__global__ void traps(unsigned*) {
  if (threadIdx.x == 3) __trap();  // here
}

__global__ void dereferences_null(unsigned* out) {
  if (threadIdx.x == 77) **reinterpret_cast<unsigned**>(out) = 1;  // here
}

__global__ void overflows_its_stack(unsigned* out) {  // here
  unsigned huge[1 << 20];
  huge[out[0]] = 1;
  out[1] = huge[out[2]];
}

__global__ void divides_by_zero(unsigned* out) {
  out[1] = 7 / out[0];  // here
}

__global__ void oversized_shift(unsigned* out) {
  out[1] = 1u << (out[0] + 32);  // here
}

__global__ void out_of_range_cast(unsigned* out) {
  out[1] = static_cast<int>(3e10f + out[0]);  // here
}
