// Sends that fail, with their results examined or ignored in different ways.
#pragma once

#include <ringsim/ring.hpp>

namespace lost_message {

enum class Use {
  discard,
  store_only,
  discard_from_helper,
  examine_last_only,
  discard_waiting_send,
  fill_own_inbox,
  examine,
  examine_copy,
  examine_later,
  examine_in_other_thread,
};

inline constexpr ring::KernelId kAbsent = ring::kernel_id("absent");

__device__ inline ring::Result<> send_in_helper(ring::RingContext& ctx) {
  return ctx.k2k_send(kAbsent, 3);
}

__device__ inline void handle(ring::RingContext& ctx, const Use& use) {
  __shared__ ring::Result<> shared_result;
  ring::Result<> results[8];
  int failure_count = 0;
  if (use == Use::examine_in_other_thread) {
    if (ctx.thread_id().x == 1) shared_result = ctx.k2k_send(kAbsent, 0);
    ctx.sync_threads();
  }
  if (ctx.thread_id().x != 0) return;
  if (use == Use::discard) ctx.k2k_send(kAbsent, 1);
  if (use == Use::store_only) results[0] = ctx.k2k_send(kAbsent, 2);
  if (use == Use::discard_from_helper) send_in_helper(ctx);
  if (use == Use::discard_waiting_send) ctx.k2k_send_wait(kAbsent, 4);
  for (int i = 0; use == Use::fill_own_inbox && i < 3; ++i) ctx.k2k_send(ctx.kernel_id(), 5);
  if (use == Use::examine_last_only || use == Use::examine_later) {
    for (ring::Result<>& result : results) result = ctx.k2k_send(kAbsent, 6);
    for (int i = use == Use::examine_later ? 0 : 7; i < 8; ++i) failure_count += !results[i];
  }
  if (use == Use::examine) failure_count += !ctx.k2k_send(kAbsent, 7).ok();
  if (use == Use::examine_copy) {
    results[1] = results[0] = send_in_helper(ctx);
    failure_count += results[1].status() == ring::Status::UnknownTarget;
  }
  if (use == Use::examine_in_other_thread) failure_count += !shared_result;
  ctx.enqueue_output(failure_count);
}

}  // namespace lost_message
