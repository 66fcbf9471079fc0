#pragma once
#include <ringsim/ring.hpp>

struct Request {
  int value;
  unsigned copies;
};
struct Reply {
  int value;
  float third;
};
struct State {
  int sum;
  int* log;
};

// Replies `copies` times, and keeps its sum in the state and in a buffer.
__device__ inline void echo(ring::RingContext& ctx, const Request& request, State& state) {
  if (ctx.thread_id().x != 0) return;
  state.sum += request.value;
  if (state.log != nullptr) state.log[0] = state.sum;
  ctx.record_counter("requests", 1);
  ctx.record_gauge("last", request.value);
  ctx.alert_if_slow("slow", request.value, 1000);
  for (unsigned i = 0; i < request.copies; ++i)
    ctx.enqueue_output(Reply{request.value, request.value / 3.0f});
}

__device__ inline void mirror(ring::RingContext& ctx, const Request& request) {
  ctx.enqueue_output(Reply{request.value, 0});
}
