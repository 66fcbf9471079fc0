// Handlers whose results change with INJECT_FAULTS. A simulator built with it is a mock of a GPU
// that computes differently.
#pragma once

#include <ringsim/ring.hpp>

#ifdef INJECT_FAULTS
inline constexpr bool kInjectsFaults = true;
#else
inline constexpr bool kInjectsFaults = false;
#endif

enum class Fault {
  none,
  field,
  stamp,
  rounding,
  padding,
  missing,
  extra,
  state,
  buffer,
  assertion
};

struct Request {
  Fault fault;
  int value;
};

struct Reply {
  char mark;  // padding follows
  int value;
  float ratio;
  int stamp;
};

struct State {
  int total;
  int* cells;
};

__device__ inline void double_value(ring::RingContext& ctx, const Request& request, State& state) {
  if (ctx.thread_id().x != 0) return;
  const auto is_faulty = [&](Fault fault) {
    return kInjectsFaults && request.fault == fault ? 1 : 0;
  };
  assert(!is_faulty(Fault::assertion));
  Reply reply;
  memset(&reply, is_faulty(Fault::padding), sizeof reply);
  reply.mark = 'a';
  reply.value = 2 * request.value + is_faulty(Fault::field);
  reply.ratio = 1 + 0.125F * is_faulty(Fault::rounding);
  reply.stamp = is_faulty(Fault::stamp);
  state.total += request.value + is_faulty(Fault::state);
  state.cells[2] = request.value + is_faulty(Fault::buffer);
  if (!is_faulty(Fault::missing)) ctx.enqueue_output(reply);
  if (is_faulty(Fault::extra)) ctx.enqueue_output(reply);
}

struct Ticket {
  int ticket;
  int value;
};

/// With dispatch: thread, the tickets depend on the schedule.
__device__ inline void take_ticket(ring::RingContext& ctx, const Request& request, int& tickets) {
  const int fault = kInjectsFaults && request.fault == Fault::field ? 1 : 0;
  ctx.enqueue_output(Ticket{atomicAdd(&tickets, 1), request.value + fault});
}

struct List {
  int count;
  int values[4];
};

/// The fault is in element 2, which is used only if `request.value` is above 2.
__device__ inline void reply_list(ring::RingContext& ctx, const Request& request) {
  ctx.enqueue_output(List{request.value, {1, 2, kInjectsFaults ? 0 : 3, 4}});
}

/// The order of the replies depends on the schedule.
__device__ inline void reply_from_each_thread(ring::RingContext& ctx, const Request& request) {
  const bool fault = kInjectsFaults && request.fault == Fault::field && ctx.thread_id().x == 3;
  ctx.enqueue_output(fault ? 99U : ctx.thread_id().x);
}
