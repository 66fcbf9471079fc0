// The 2-D wave equation on a square water surface, by leapfrog integration. The whole grid handles
// each message, with a grid barrier between time steps in place of a kernel launch.
#pragma once
#include <ringsim/ring.hpp>

namespace wave {

constexpr float kCourant = 0.25F;  // (speed * time step / spacing) squared; stable up to 0.5

/// Adds `height` to one cell, and then advances `steps` time steps.
struct Drop {
  unsigned x, y;
  float height;
  unsigned steps;
};

struct Surface {
  unsigned time;
  float centre;
  float peak;  // the maximum absolute height
};

/// Two buffers of side * side heights. The boundary is fixed at 0.
struct Pond {
  float* now;
  float* before;
  unsigned side;
  unsigned time;
  unsigned peak;  // the bits of a non-negative float, which have the same order
};

__device__ inline float compute_next_height(const float* now, float before, unsigned side,
                                            unsigned cell) {
  const unsigned x = cell % side, y = cell / side;
  const float neighbor_sum = (x > 0 ? now[cell - 1] : 0) + (x + 1 < side ? now[cell + 1] : 0) +
                             (y > 0 ? now[cell - side] : 0) + (y + 1 < side ? now[cell + side] : 0);
  return 2 * now[cell] - before + kCourant * (neighbor_sum - 4 * now[cell]);
}

__device__ inline void ripple(ring::RingContext& ctx, const Drop& drop, Pond& pond) {
  const unsigned thread_index = ctx.global_thread_id().x;
  const unsigned thread_count = ctx.grid_dim().x * ctx.block_dim().x;
  const unsigned side = pond.side;
  float* now = pond.now;
  float* before = pond.before;

  if (thread_index == 0) {
    now[drop.y * side + drop.x] += drop.height;
    before[drop.y * side + drop.x] += drop.height;
    pond.peak = 0;
  }
  ctx.sync_grid();

  for (unsigned step = 0; step < drop.steps; ++step) {
    // Only its own thread reads a cell of `before`, so the next height can replace it.
    float* next = before;
    for (unsigned cell = thread_index; cell < side * side; cell += thread_count) {
      next[cell] = compute_next_height(now, before[cell], side, cell);
    }
    before = now;
    now = next;
    ctx.sync_grid();
  }

  float peak = 0;
  for (unsigned cell = thread_index; cell < side * side; cell += thread_count) {
    peak = fmaxf(peak, fabsf(now[cell]));
  }
  atomicMax(&pond.peak, __float_as_uint(peak));
  ctx.sync_grid();

  if (thread_index == 0) {
    pond.now = now;
    pond.before = before;
    pond.time += drop.steps;
    ctx.enqueue_output(Surface{pond.time, now[side / 2 * (side + 1)], __uint_as_float(pond.peak)});
  }
}

}  // namespace wave
