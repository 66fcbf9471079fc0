// Handlers that let the host account for every message and every reply.
#pragma once

#include <ringsim/ring.hpp>

namespace traffic {

inline constexpr unsigned kMaxJobCount = 64;

/// Requests `replies` replies, each with the job's number and its own index.
struct Job {
  unsigned number, replies;
};

struct JobReply {
  unsigned number, part;
};

struct JobCounts {
  unsigned handled[kMaxJobCount];
};

__device__ inline void process_job(ring::RingContext& ctx, const Job& job, JobCounts& counts) {
  atomicAdd(&counts.handled[job.number % kMaxJobCount], 1);
  for (unsigned part = 0; part < job.replies; ++part)
    ctx.enqueue_output(JobReply{job.number, part});
}

/// For dispatch: thread.
__device__ inline void handle_in_thread(ring::RingContext& ctx, const Job& job, JobCounts& counts) {
  process_job(ctx, job, counts);
}

/// The last thread replies, so that the replying thread is not the loop's leader.
__device__ inline void handle_in_block(ring::RingContext& ctx, const Job& job, JobCounts& counts) {
  if (ctx.thread_id().x == ctx.block_dim().x - 1) process_job(ctx, job, counts);
}

__device__ inline void handle_in_grid(ring::RingContext& ctx, const Job& job, JobCounts& counts) {
  ctx.sync_grid();
  if (ctx.block_id().x == ctx.grid_dim().x - 1) handle_in_block(ctx, job, counts);
}

/// Records `replies` metric entries, and replies with the number that were stored.
__device__ inline void record_counters(ring::RingContext& ctx, const Job& job) {
  if (ctx.grid_dim().x > 1 && ctx.thread_id().x != 0) return;
  for (unsigned i = 0; i < job.replies; ++i) ctx.record_counter("entries", 1);
  ctx.enqueue_output(JobReply{job.number, ctx.metrics_count()});
}

__device__ inline void spin_forever(ring::RingContext& ctx, const Job&, JobCounts& counts) {
  while (ctx.atomic_load(&counts.handled[0]) == 0) {
  }
  ctx.enqueue_output(JobReply{});
}

/// Too large for the low-latency slot and the staging buffer, so it is read directly from the ring.
struct alignas(64) Page {
  unsigned words[80];
};

__device__ inline void echo_page(ring::RingContext& ctx, const Page& page) {
  if (ctx.thread_id().x == ctx.block_dim().x - 1) ctx.enqueue_output(page);
}

/// Replies twice to each request, so that the output ring fills first.
__device__ inline void echo_page_twice(ring::RingContext& ctx, const Page& page) {
  for (int i = 0; i < 2; ++i) echo_page(ctx, page);
}

struct Line {
  unsigned long long words[8];
};

__device__ inline void echo_line(ring::RingContext& ctx, Line line) { ctx.enqueue_output(line); }

}  // namespace traffic
