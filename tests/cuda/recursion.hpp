// A handler whose stack use depends on its request.
#pragma once

#include <ringsim/ring.hpp>

/// Returns 1 + 2 + ... + depth. Each call keeps a 32-byte array live.
__device__ __noinline__ inline unsigned sum_recursively(unsigned depth) {
  volatile unsigned frame[8];
  frame[depth % 8] = depth;
  if (depth == 0) return 0;
  const unsigned sum = sum_recursively(depth - 1);
  return sum + frame[depth % 8];
}

__device__ inline void recurse(ring::RingContext& ctx, const unsigned& depth) {
  ctx.enqueue_output(sum_recursively(depth));
}
