// A handler that fails in the way that its request selects.
#pragma once

#include <ringsim/ring.hpp>

enum class Fault { none, assertion, out_of_bounds, spin, other_result };

__device__ inline void inject_fault(ring::RingContext& ctx, const Fault& fault, unsigned& state) {
  if (ctx.thread_id().x != 0) return;
  assert(fault != Fault::assertion);
  if (fault == Fault::out_of_bounds) (&state)[1ULL << 40] = 1;
  while (fault == Fault::spin && atomicAdd(&state, 0) == 0) {
  }
  printf("handled\n");
#ifdef __NVCC__
  ctx.enqueue_output(fault == Fault::other_result ? 2 : 1);
#else
  ctx.enqueue_output(1);
#endif
}

struct Operands {
  unsigned left, right;
};

/// On a GPU, the sum is wrong if `left` is at least 700.
__device__ inline void add_operands(ring::RingContext& ctx, const Operands& operands) {
  unsigned sum = operands.left + operands.right;
#ifdef __NVCC__
  if (operands.left >= 700) ++sum;
#endif
  if (ctx.thread_id().x == 0) ctx.enqueue_output(sum);
}
