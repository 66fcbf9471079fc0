// A limit order book with price-time priority, matched by one warp. Each lane holds one resting
// order, so a search for the best price, an id or a free slot is one warp operation.
#pragma once
#include <ringsim/ring.hpp>

namespace order_book {

constexpr unsigned kSlots = 32;  // the block size

enum class Action { Buy, Sell, Cancel };

struct Order {
  Action action;
  unsigned id;
  unsigned price;  // in ticks; a cancel needs only the id
  unsigned quantity;
};

enum class Event { Trade, Rested, Cancelled, Rejected };

/// An order produces one report for each trade, and then one for any remaining quantity.
struct Report {
  Event event;
  unsigned id;
  unsigned maker;  // the resting order of a trade
  unsigned price;
  unsigned quantity;
};

struct Slot {
  Order order;
  unsigned filled;
  unsigned arrival;

  __device__ unsigned open() const { return order.quantity - filled; }  // 0 in a free slot
  __device__ bool has_order(unsigned id) const { return open() > 0 && order.id == id; }
};

struct Book {
  Slot slots[kSlots];
  unsigned arrivals;
  unsigned long long depth;  // the open quantity of all the slots
};

__device__ inline bool is_lowest_lane(ring::RingContext& ctx, unsigned lanes) {
  return static_cast<int>(ctx.lane_id()) == __ffs(lanes) - 1;
}

__device__ inline void cancel(ring::RingContext& ctx, const Order& order, Book& book, Slot& slot) {
  const bool is_owner = slot.has_order(order.id);
  if (is_owner) {
    const unsigned withdrawn = slot.open();
    ctx.enqueue_output(Report{Event::Cancelled, order.id, 0, slot.order.price, withdrawn});
    book.depth -= withdrawn;
    slot = {};
  }
  if (!ctx.warp_any(is_owner) && ctx.lane_id() == 0) {
    ctx.enqueue_output(Report{Event::Rejected, order.id, 0, 0, 0});
  }
}

/// Trades with the best resting orders while prices cross. Returns the remaining quantity.
__device__ inline unsigned match(ring::RingContext& ctx, const Order& order, Book& book,
                                 Slot& slot) {
  constexpr unsigned long long kNone = ~0ULL;
  const bool is_buy = order.action == Action::Buy;
  unsigned remaining = order.quantity;
  while (remaining > 0) {
    const unsigned price = slot.order.price;
    const bool crosses = slot.open() > 0 && slot.order.action != order.action &&
                         (is_buy ? price <= order.price : price >= order.price);
    const unsigned lanes = ctx.warp_ballot(crosses);
    if (lanes == 0) break;

    // A lower rank means a better price, or else an earlier arrival.
    const unsigned long long cost = is_buy ? price : ~price;
    const unsigned long long rank = crosses ? cost << 32 | slot.arrival : kNone;
    const int best = __ffs(ctx.warp_ballot(rank == ctx.warp_reduce_min(rank))) - 1;
    const unsigned traded = min(remaining, ctx.warp_shuffle(slot.open(), best));
    if (static_cast<int>(ctx.lane_id()) == best) {
      ctx.enqueue_output(Report{Event::Trade, order.id, slot.order.id, price, traded});
      ctx.record_counter("volume", traded);
      slot.filled += traded;
      book.depth -= traded;
    }
    remaining -= traded;
    ctx.sync_warp();  // another lane changes the depth next
  }
  return remaining;
}

__device__ inline void submit(ring::RingContext& ctx, const Order& order, Book& book, Slot& slot) {
  const bool valid = order.quantity > 0 && !ctx.warp_any(slot.has_order(order.id));
  const unsigned remaining = valid ? match(ctx, order, book, slot) : order.quantity;
  if (valid && remaining == 0) return;

  const unsigned free_slots = valid ? ctx.warp_ballot(slot.open() == 0) : 0;
  if (is_lowest_lane(ctx, free_slots)) {
    slot = {order, order.quantity - remaining, book.arrivals++};
    book.depth += remaining;
    ctx.enqueue_output(Report{Event::Rested, order.id, 0, order.price, remaining});
  } else if (free_slots == 0 && ctx.lane_id() == 0) {
    ctx.enqueue_output(Report{Event::Rejected, order.id, 0, order.price, remaining});
  }
}

__device__ inline void handle(ring::RingContext& ctx, const Order& order, Book& book) {
  Slot& slot = book.slots[ctx.lane_id()];
  if (order.action == Action::Cancel) {
    cancel(ctx, order, book, slot);
  } else {
    submit(ctx, order, book, slot);
  }

  ctx.sync_warp();
  if (ctx.lane_id() == 0) {
    unsigned long long open = 0;
    for (const Slot& entry : book.slots) open += entry.open();
    assert(book.depth == open);
  }
}

}  // namespace order_book
