// The handlers whose message rates are measured. Each replies to a value with three times it.
#pragma once
#include <ringsim/ring.hpp>

struct Request {
  unsigned value;
};
struct Reply {
  unsigned value;
};

__device__ inline void reply_per_block(ring::RingContext& ctx, const Request& request) {
  if (ctx.thread_id().x == 0) ctx.enqueue_output(Reply{3 * request.value});
}

__device__ inline void reply_per_grid(ring::RingContext& ctx, const Request& request) {
  if (ctx.global_thread_id().x == 0) ctx.enqueue_output(Reply{3 * request.value});
}

__device__ inline void reply_per_thread(ring::RingContext& ctx, const Request& request) {
  ctx.enqueue_output(Reply{3 * request.value});
}

/// 16 MiB.
struct Table {
  static constexpr unsigned kCells = 1U << 22;
  unsigned cells[kCells];
};

/// Each of 32 threads also counts the message in a cell of its own, far from the others'.
__device__ inline void count_in_table(ring::RingContext& ctx, const Request& request,
                                      Table& table) {
  ++table.cells[(32 * request.value + ctx.lane_id()) * 2654435761U % Table::kCells];
  reply_per_block(ctx, request);
}
