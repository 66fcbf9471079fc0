// Sensor readings pass through three resident kernels without the host: "filter" drops glitches,
// "aggregate" sums windows, and "alert" reports each sensor whose mean crosses a temperature limit.
#pragma once
#include <ringsim/ring.hpp>

namespace pipeline {

constexpr unsigned kSensors = 4;
constexpr unsigned kWindow = 8;  // a window closes once it holds at least this many readings
constexpr int kMinReading = -50, kMaxReading = 150;  // other values are glitches

struct Readings {
  unsigned sensor;
  unsigned count;
  int values[32];
};

struct Window {
  unsigned sensor;
  unsigned count;
  int sum;
};

struct Alarm {
  unsigned sensor;
  bool hot;
  int mean;
};

struct Windows {
  Window open[kSensors];
};

struct Watch {
  int limit;
  bool hot[kSensors];
};

/// Blocks while the next stage's inbox is full. The stages form no cycle, so this cannot deadlock.
template <class Message>
__device__ void forward(ring::RingContext& ctx, ring::KernelId next, const Message& message) {
  const bool sent = ctx.k2k_send_wait(next, message);
  assert(sent);
}

/// One warp: each lane tests one reading, and a ballot compacts the valid ones.
__device__ inline void filter(ring::RingContext& ctx, const Readings& raw) {
  __shared__ int valid_values[32];
  const unsigned lane = ctx.lane_id();
  const int value = raw.values[lane];
  const bool is_valid = lane < raw.count && value >= kMinReading && value <= kMaxReading;
  const unsigned valid_mask = ctx.warp_ballot(is_valid);
  if (is_valid) valid_values[__popc(valid_mask & ((1U << lane) - 1))] = value;
  ctx.sync_warp();
  if (lane != 0) return;

  Readings filtered{raw.sensor, static_cast<unsigned>(__popc(valid_mask)), {}};
  for (unsigned i = 0; i < filtered.count; ++i) filtered.values[i] = valid_values[i];
  if (filtered.count < raw.count) ctx.record_counter("glitches", raw.count - filtered.count);
  if (filtered.count > 0) forward(ctx, ring::kernel_id("aggregate"), filtered);
}

/// One warp.
__device__ inline void aggregate(ring::RingContext& ctx, const Readings& filtered,
                                 Windows& windows) {
  const unsigned lane = ctx.lane_id();
  const int sum = ctx.warp_reduce_sum(lane < filtered.count ? filtered.values[lane] : 0);
  if (lane != 0) return;

  Window& window = windows.open[filtered.sensor];
  window = {filtered.sensor, window.count + filtered.count, window.sum + sum};
  if (window.count < kWindow) return;
  forward(ctx, ring::kernel_id("alert"), window);
  window = {};
}

/// One thread.
__device__ inline void alert(ring::RingContext& ctx, const Window& window, Watch& watch) {
  const int mean = window.sum / static_cast<int>(window.count);
  const bool hot = mean > watch.limit;
  if (hot == watch.hot[window.sensor]) return;
  watch.hot[window.sensor] = hot;
  ctx.enqueue_output(Alarm{window.sensor, hot, mean});
  if (hot) {
    ctx.emit_alert(
        {ring::AlertSeverity::Warning, ring::AlertType::Domain, "sensor runs hot", window.sensor});
  }
}

}  // namespace pipeline
