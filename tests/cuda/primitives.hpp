// One handler for each of the context's primitives, for reading in PTX.
#pragma once

#include <ringsim/ring.hpp>

// The test reads the PTX between these two markers.
#ifdef __NVCC__
#define MARK(text) asm volatile("// " text ::: "memory")
#else
#define MARK(text)
#endif

#define SHOW(name, ...)       \
  MARK("begin " #name " ");   \
  value += (__VA_ARGS__, 1U); \
  MARK("end " #name " ")

struct Words {
  unsigned value;
  unsigned long long wide;
};

__device__ inline void primitives(ring::RingContext& ctx, const unsigned& request, Words& state) {
  unsigned value = request;
  SHOW(sync_threads, ctx.sync_threads());
  SHOW(sync_warp, ctx.sync_warp());
  SHOW(fence_thread, ctx.fence_thread());
  SHOW(fence_block, ctx.fence_block());
  SHOW(fence_device, ctx.fence_device());
  SHOW(fence_system, ctx.fence_system());
  SHOW(scoped_block, ctx.thread_fence(ring::FenceScope::Block));
  SHOW(scoped_device, ctx.thread_fence(ring::FenceScope::Device));
  SHOW(scoped_system, ctx.thread_fence(ring::FenceScope::System));
  SHOW(shuffle, value = ctx.warp_shuffle(value, 3));
  SHOW(shuffle_down, value = ctx.warp_shuffle_down(value, 1));
  SHOW(shuffle_up, value = ctx.warp_shuffle_up(value, 1));
  SHOW(shuffle_xor, value = ctx.warp_shuffle_xor(value, 1));
  SHOW(ballot, value = ctx.warp_ballot(value > 7));
  SHOW(all, value = ctx.warp_all(value > 7));
  SHOW(any, value = ctx.warp_any(value > 1));
  SHOW(atomic_add, value = ctx.atomic_add(&state.value, value, ring::MemoryOrder::Release));
  ctx.enqueue_output(value);
}
