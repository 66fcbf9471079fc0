// A two-stage pipeline. With -D BUG, the second stage reads its partial sums without a barrier.
#pragma once

#include <ringsim/ring.hpp>

struct Batch {
  int values[64];
};
struct Total {
  int sum;
};

__device__ inline void scale(ring::RingContext& ctx, const Total& request) {
  if (ctx.thread_id().x != 0) return;
  Batch batch;
  for (int& value : batch.values) value = request.sum;
  ctx.k2k_send(ring::kernel_id("adder"), batch);
}

__device__ inline void add_up(ring::RingContext& ctx, const Batch& batch) {
  __shared__ int partial[2];
  int sum = batch.values[ctx.thread_id().x];
  for (unsigned delta = 16; delta > 0; delta /= 2) sum += ctx.warp_shuffle_down(sum, delta);
  if (ctx.lane_id() == 0) partial[ctx.warp_id()] = sum;
#ifndef BUG
  ctx.sync_threads();
#endif
  if (ctx.thread_id().x != 0) return;
  ctx.enqueue_output(Total{partial[0] + partial[1]});  // sums
}
