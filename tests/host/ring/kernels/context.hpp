// Handlers that call each member of RingContext and reply with the results.
#pragma once

#include <ringsim/ring.hpp>

namespace probes {

using ring::FenceScope;
using ring::MemoryOrder;

enum class Probe {
  identity,
  barriers,
  fences,
  atomics,
  shuffles,
  votes,
  reductions,
  clock,
  domain,
  metrics,
  overflow,
  alerts,
  print,
  long_name,
  early_return,
  two_barriers,
  two_on_one_line,
  grid_barrier,
  spin,
  race,
};

struct Observation {
  unsigned thread;
  long long values[9];
};

struct SharedWords {
  unsigned long long wide;
  unsigned narrow, flag, data;
};

struct PaddedValue {
  char letters[3];
  double number;
};

__device__ inline Observation probe_identity(ring::RingContext& ctx) {
  return {0,
          {ctx.thread_id().x, ctx.block_id().x, ctx.block_dim().x, ctx.grid_dim().x,
           ctx.global_thread_id().x, ctx.warp_id(), ctx.lane_id(),
           ctx.kernel_id() == ring::kernel_id("probe"), ctx.message().source == ring::kHost}};
}

__device__ inline Observation probe_barriers(ring::RingContext& ctx) {
  __shared__ unsigned elements[64];
  const unsigned thread_index = ctx.thread_id().x;
  elements[thread_index] = thread_index;
  ctx.sync_warp();
  const unsigned neighbour = elements[thread_index ^ 1];
  ctx.sync_threads();
  return {0, {neighbour, elements[ctx.block_dim().x - 1 - thread_index]}};
}

/// Thread 0 passes a non-atomic word to thread 33, ordered only by fences.
__device__ inline Observation probe_fences(ring::RingContext& ctx, SharedWords& words) {
  if (ctx.thread_id().x == 0) {
    words.data = 7;
    ctx.fence_thread();
    ctx.fence_block();
    ctx.fence_device();
    ctx.fence_system();
    ctx.atomic_store(&words.flag, 1, MemoryOrder::Relaxed);
  }
  if (ctx.thread_id().x != 33) return {};
  while (ctx.atomic_load(&words.flag, MemoryOrder::Relaxed) == 0) {
  }
  ctx.thread_fence(FenceScope::Block);
  return {0, {words.data}};
}

__device__ inline Observation probe_atomics(ring::RingContext& ctx, SharedWords& words) {
  ctx.atomic_add(&words.wide, 1ULL << 32, MemoryOrder::Relaxed);
  ctx.atomic_add(&words.narrow, 1, MemoryOrder::AcquireRelease, FenceScope::Block);
  ctx.sync_threads();
  if (ctx.thread_id().x != 0) return {};
  const unsigned count = ctx.atomic_exchange(&words.narrow, 5, MemoryOrder::Release);
  const auto missed =
      ctx.atomic_cas(&words.narrow, 4, 9, MemoryOrder::SeqCst, MemoryOrder::Acquire);
  const auto hit = ctx.atomic_cas(&words.narrow, 5, 6);
  volatile unsigned* const narrow = &words.narrow;
  const unsigned long long seen = ctx.atomic_cas(narrow, 0, 1);
  const bool exchanged = ctx.atomic_cas(narrow, 0, 1);
  assert(seen == 6 && !exchanged && ctx.atomic_cas(narrow, 0, 1) == 6);
  return {0,
          {static_cast<long long>(ctx.atomic_load(&words.wide) >> 32), count, missed.exchanged,
           missed.seen, hit.exchanged, hit.seen, words.narrow}};
}

__device__ inline Observation probe_shuffles(ring::RingContext& ctx) {
  const unsigned lane = ctx.lane_id();
  if (ctx.warp_id() != 0) return {};
  const PaddedValue padded =
      ctx.warp_shuffle(PaddedValue{{'a', 'b', static_cast<char>(lane)}, lane * 2.0}, 5);
  return {0,
          {padded.letters[2], static_cast<long long>(padded.number), ctx.warp_shuffle_down(lane, 2),
           ctx.warp_shuffle_up(lane, 3), ctx.warp_shuffle_xor(lane, 1),
           lane < 4 ? ctx.warp_shuffle(lane, 3, 0xf) : 0}};
}

__device__ inline Observation probe_votes(ring::RingContext& ctx) {
  const unsigned lane = ctx.lane_id();
  return {0, {ctx.warp_ballot(lane % 2 == 0), ctx.warp_all(lane < 8), ctx.warp_any(lane == 9)}};
}

__device__ inline Observation probe_reductions(ring::RingContext& ctx) {
  const int lane = static_cast<int>(ctx.lane_id());
  return {0,
          {ctx.warp_reduce_sum(lane), ctx.warp_reduce_min(3 - lane), ctx.warp_reduce_max(lane),
           static_cast<long long>(ctx.warp_reduce_sum(0.5F)),
           lane % 2 == 1 ? ctx.warp_reduce_sum(lane, 0xaaaaaaaa) : 0}};
}

__device__ inline Observation probe_clock(ring::RingContext& ctx) {
  const ring::HlcTimestamp first = ctx.now(), second = ctx.tick();
  const ring::HlcTimestamp ahead{second.physical + 1'000'000, 41, 1};
  const auto merged = ctx.update_clock(ahead);
  const auto refused = ctx.update_clock({second.physical + 70'000'000, 0, 1});
  const bool accepted = refused;
  assert(!accepted && merged && refused.value_or(first) == first);
  const ring::HlcTimestamp last = ctx.tick();
  return {0,
          {first < second, second.node_id == ctx.kernel_id(), merged->physical == ahead.physical,
           static_cast<long long>(merged->logical), refused.status() == ring::Status::ClockSkew,
           last.physical == ahead.physical, static_cast<long long>(last.logical)}};
}

/// Thread 0 sees what thread 1 set.
__device__ inline Observation probe_domain(ring::RingContext& ctx) {
  const bool initial = ctx.domain() == ring::Domain::Banking;
  ctx.sync_threads();
  if (ctx.thread_id().x == 1) ctx.set_domain(ring::Domain::Custom);
  ctx.sync_threads();
  if (ctx.thread_id().x != 0) return {};
  const auto set = static_cast<long long>(*ctx.domain());
  ctx.clear_domain();
  return {0, {initial, set, ctx.domain().has_value()}};
}

__device__ inline Observation probe_metrics(ring::RingContext& ctx) {
  ctx.record_counter("orders", 3);
  ctx.record_counter("orders", 4);
  ctx.record_gauge("depth", 9);
  const unsigned before = ctx.metrics_count(), flushed = ctx.flush_metrics();
  ctx.record_gauge("depth", 2);
  ctx.record_latency("match", 15);
  ctx.record_throughput("fills", 6);
  return {0, {before, flushed, ctx.metrics_count(), ctx.metrics_buffer_full()}};
}

__device__ inline Observation probe_overflow(ring::RingContext& ctx) {
  long long kept = 0;
  for (int i = 0; i < 300; ++i) kept += ctx.record_counter("many", 1) ? 1 : 0;
  return {0, {kept, ctx.metrics_buffer_full()}};
}

__device__ inline Observation probe_alerts(ring::RingContext& ctx) {
  ctx.emit_alert(ring::KernelAlert::error("bad order"));
  ctx.emit_alert(ring::KernelAlert::queue_pressure("book", 90));
  ctx.emit_alert({ring::AlertSeverity::Critical, ring::AlertType::Custom, "halt"});
  return {0,
          {ctx.has_alert_channel(), ctx.alert_if_slow("equal", 10, 10),
           ctx.alert_if_slow("slow", 11, 10)}};
}

/// The probes that only thread 0 runs.
__device__ inline Observation run_single_thread_probe(ring::RingContext& ctx, Probe probe) {
  if (probe == Probe::clock) return probe_clock(ctx);
  if (probe == Probe::metrics) return probe_metrics(ctx);
  if (probe == Probe::overflow) return probe_overflow(ctx);
  if (probe == Probe::alerts) return probe_alerts(ctx);
  if (probe == Probe::print) ctx.print();
  if (probe == Probe::long_name) {
    const char name[] = "0123456789012345678901234567890123456789012345678901234567890123";
    ctx.record_gauge(name, 1);  // too long
  }
  return {};
}

__device__ inline void execute_faulty_probe(ring::RingContext& ctx, Probe probe,
                                            SharedWords& words) {
  if (probe == Probe::early_return && ctx.thread_id().x > 0) {
    ctx.sync_threads();  // without thread 0
  }
  // NOLINTBEGIN(bugprone-branch-clone): each call is a barrier of its own
  if (probe == Probe::two_barriers && ctx.warp_id() == 0) {
    ctx.sync_threads();  // the first warp's
  } else if (probe == Probe::two_barriers) {
    ctx.sync_threads();  // the second warp's
  }
  if (probe == Probe::two_on_one_line) ctx.warp_id() == 0 ? ctx.sync_threads() : ctx.sync_threads();
  // NOLINTEND(bugprone-branch-clone)
  if (probe == Probe::grid_barrier) ctx.sync_grid();  // not cooperative
  if (probe == Probe::spin && ctx.thread_id().x == 0) {
    while (ctx.atomic_load(&words.data) == 0) __nanosleep(100);  // never exits
  }
  if (probe == Probe::race && ctx.thread_id().x == 0) words.data = 1;  // plain write
  if (probe == Probe::race && ctx.thread_id().x == 1) ctx.atomic_add(&words.data, 1);  // atomic add
}

__device__ inline Observation run_probe(ring::RingContext& ctx, Probe probe, SharedWords& words) {
  switch (probe) {
    case Probe::identity: return probe_identity(ctx);
    case Probe::barriers: return probe_barriers(ctx);
    case Probe::fences: return probe_fences(ctx, words);
    case Probe::atomics: return probe_atomics(ctx, words);
    case Probe::shuffles: return probe_shuffles(ctx);
    case Probe::votes: return probe_votes(ctx);
    case Probe::reductions: return probe_reductions(ctx);
    case Probe::domain: return probe_domain(ctx);
    default: return ctx.thread_id().x == 0 ? run_single_thread_probe(ctx, probe) : Observation{};
  }
}

/// Every thread replies.
__device__ inline void probe(ring::RingContext& ctx, const Probe& probe, SharedWords& words) {
  if (probe >= Probe::early_return) return execute_faulty_probe(ctx, probe, words);
  Observation seen = run_probe(ctx, probe, words);
  seen.thread = ctx.thread_id().x;
  ctx.enqueue_output(seen);
}

/// Each of these is an error under dispatch: thread.
__device__ inline void misuse_thread_dispatch(ring::RingContext& ctx, const Probe& probe,
                                              SharedWords& words) {
  if (probe == Probe::barriers) ctx.sync_threads();  // per-thread barrier
  if (probe == Probe::votes) ctx.warp_any(true);     // per-thread vote
  if (probe == Probe::race) ++words.data;            // per-thread increment
  if (probe == Probe::clock) ctx.tick();             // with the clock off
}

struct Heights {
  float* elements;
};

/// Rotates the array by one element, through dynamic shared memory and across blocks.
__device__ inline void rotate(ring::RingContext& ctx, const int&, Heights& heights) {
  extern __shared__ float staged[];
  const unsigned thread_index = ctx.global_thread_id().x,
                 count = ctx.block_dim().x * ctx.grid_dim().x;
  staged[ctx.thread_id().x] = heights.elements[(thread_index + 1) % count];
  ctx.sync_grid();
  heights.elements[thread_index] = staged[ctx.thread_id().x];
  ctx.sync_grid();
  if (thread_index == 0) ctx.enqueue_output(heights.elements[0]);
}

[[maybe_unused]] static __global__ void scale(float* elements, float factor) {
  elements[threadIdx.x] *= factor;
}

[[maybe_unused]] static __global__ void use_standalone_context(ring::HybridClock* clock,
                                                               ring::EventLog* log,
                                                               Observation* seen) {
  const ring::EventChannel channel = log->channel();
  ring::RingContext bare({1, 2, 3}, {4, 5, 6}, {8, 4, 4}, {9, 9, 9}, *clock, 77,
                         ring::ContextBackend::Simulator, {{}, 1});
  ring::RingContext full(threadIdx, blockIdx, blockDim, gridDim, *clock, 78,
                         ring::ContextBackend::Simulator, {ring::Domain::Clearing, 8, &channel});
  const ring::HlcTimestamp first = full.tick();
  bare.record_gauge("one", 1);
  full.alert_if_slow("slow", 2, 1);
  *seen = {0,
           {bare.global_thread_id().z, bare.warp_id(), bare.lane_id(), bare.metrics_buffer_full(),
            bare.emit_alert({}).status() == ring::Status::NoAlertChannel,
            bare.k2k_send(78, 1).status() == ring::Status::Disabled, first < bare.tick(),
            log->size(), log->alert(0)->domain == ring::Domain::Clearing}};
}

}  // namespace probes
