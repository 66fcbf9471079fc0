// Small handlers, each with a fault that needs particular messages, queues or schedules.
#pragma once
#include <ringsim/ring.hpp>

namespace faulty {

struct Update {
  unsigned index;
  int value;
};

struct Table {
  int cells[8];
  unsigned hits;
};

__device__ inline void overrun(ring::RingContext& ctx, const Update& update, Table& table) {
  if (update.index <= 8) table.cells[update.index] = update.value;  // overruns
  ctx.enqueue_output(update);
}

__device__ inline void magic(ring::RingContext& ctx, const Update& update) {
  assert(update.value != 0x5eed1e55);  // is guessed
  ctx.enqueue_output(update);
}

/// Race-free, but two blocks can read the same count.
__device__ inline void lose_update(ring::RingContext& ctx, const Update& update, Table& table) {
  if (update.value < 10) return;
  const unsigned previous = atomicAdd(&table.hits, 0);
  const unsigned replaced = atomicExch(&table.hits, previous + 1);
  assert(replaced == previous);  // is lost
  ctx.enqueue_output(Update{previous, 0});
}

/// Correct, but its replies depend on the schedule when two blocks run it.
__device__ inline void take_ticket(ring::RingContext& ctx, const Update& update, Table& table) {
  ctx.enqueue_output(Update{atomicAdd(&table.hits, 1), update.value});
}

__device__ inline void forward(ring::RingContext& ctx, const Update& update) {
  const bool sent = ctx.k2k_send(ring::kernel_id("sink"), Update{0, update.value});
  assert(sent);  // finds the inbox full
}

__device__ inline void sink(ring::RingContext&, const Update& update) { assert(update.index == 0); }

struct UpdateList {
  Update entries[256];
  unsigned count;
};

__device__ inline void reject_pair(ring::RingContext&, const UpdateList& list) {
  bool has_first = false;
  for (unsigned i = 0; i < list.count; ++i) {
    const auto [index, value] = list.entries[i];
    assert(!(has_first && index == 8 && value == 4));  // finds the pair
    has_first |= index == 7 && value == 3;
  }
}

}  // namespace faulty
