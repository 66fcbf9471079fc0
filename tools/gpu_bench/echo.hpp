// Handlers that do no work, so that only the ring is timed.
#pragma once

#include <ringsim/ring.hpp>

struct Small {
  unsigned number, value;
};

/// Every word depends on the number, so a torn or misplaced message shows.
struct Line {
  unsigned words[16];
};

inline Line make_line(unsigned number) {
  Line line;
  for (unsigned i = 0; i < 16; ++i) line.words[i] = number + (i << 28);
  return line;
}

__device__ inline void echo_small(ring::RingContext& ctx, const Small& request) {
  if (ctx.thread_id().x == 0) ctx.enqueue_output(request);
}

__device__ inline void echo_line(ring::RingContext& ctx, const Line& request) {
  if (ctx.thread_id().x == 0) ctx.enqueue_output(request);
}

__device__ inline void echo_per_thread(ring::RingContext& ctx, const Line& request) {
  ctx.enqueue_output(request);
}
