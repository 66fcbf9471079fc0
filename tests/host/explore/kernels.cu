#include <ringsim/ring.hpp>

/// Race-free, but the load and the store are not one atomic operation.
__global__ void lose_update(int* counter) {
  const int value = atomicAdd(counter, 0);
  atomicExch(counter, value + 1);
}

/// Without `is_guarded`, a partial warp adds the values of absent lanes.
__device__ inline int count_lanes(bool is_guarded) {
  int sum = 1;
  for (unsigned delta = 16; delta > 0; delta /= 2) {
    const int other = __shfl_down_sync(0xffffffff, sum, delta);  // the shuffle
    if (!is_guarded || threadIdx.x + delta < blockDim.x) sum += other;
  }
  return sum;
}

__global__ void store_lane_count(int* out, bool is_guarded) {
  const int count = count_lanes(is_guarded);
  if (threadIdx.x == 0) out[0] = count;
}

__global__ void assert_lane_count(bool is_guarded) {
  const int count = count_lanes(is_guarded);
  if (threadIdx.x == 0) assert(count == static_cast<int>(blockDim.x));
}

struct PaddedCount {
  int count;
  long long sequence;
};

__device__ inline void reply_lane_count(ring::RingContext& ctx, const bool& is_guarded) {
  const int count = count_lanes(is_guarded);
  if (threadIdx.x == 0) ctx.enqueue_output(PaddedCount{count, 1});
}
