// A handler that calls the less common overloads.
#pragma once

#include <ringsim/ring.hpp>

namespace overloads {

struct Pair {
  int first, second;
};

struct SharedWords {
  int count;
  int row[2];
  Pair pair;
};

/// For one thread. It sends volatile values to itself, and replies with the received values.
__device__ inline void call_overloads(ring::RingContext& ctx, const char&, SharedWords& words) {
  volatile Pair& pair = words.pair;
  ctx.atomic_add(words.count, 2, ring::MemoryOrder::Relaxed, ring::FenceScope::Block);
  ctx.atomic_store(words.row[1], ctx.atomic_load(words.count));
  ctx.atomic_exchange(words.row, 4);
  ctx.atomic_cas(pair.first, 0, ctx.atomic_exchange(words.row[0], 5));
  assert(ctx.atomic_cas(words.count, 3, 3) == true && 3 == ctx.atomic_cas(words.count, 0, 1));
  ctx.enqueue_output(pair);

  ctx.k2k_send(ctx.kernel_id(), pair.second);
  ctx.k2k_send_wait(ctx.kernel_id(), pair);
  ctx.enqueue_output(Pair{*ctx.k2k_try_recv<int>(), ctx.k2k_try_recv<Pair>()->first});
}

__device__ inline void reply_with_array(ring::RingContext& ctx, const int (&request)[2],
                                        int (&sums)[2]) {
  int reply[2][2] = {{request[0], request[1]}, {sums[0] += request[0], sums[1] += request[1]}};
  ctx.enqueue_output(reply);
}

}  // namespace overloads
