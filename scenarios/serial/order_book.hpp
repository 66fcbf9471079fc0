// The reference order book: one queue of orders for each side, sorted by priority.
#pragma once
#include <algorithm>
#include <list>
#include <vector>

#include "../order_book.hpp"

namespace order_book {

class SerialBook {
 public:
  std::vector<Report> operator()(Order order) {
    for (std::list<Order>* side : {&bids_, &asks_}) {
      const auto existing = std::ranges::find(*side, order.id, &Order::id);
      if (existing == side->end()) continue;
      if (order.action != Action::Cancel) return {make_report(order, Event::Rejected)};
      const Report cancelled = make_report(*existing, Event::Cancelled);
      side->erase(existing);
      return {cancelled};
    }
    if (order.action == Action::Cancel) return {{Event::Rejected, order.id, 0, 0, 0}};
    if (order.quantity == 0) return {make_report(order, Event::Rejected)};

    const bool is_buy = order.action == Action::Buy;
    std::list<Order>& own_side = is_buy ? bids_ : asks_;
    std::list<Order>& opposite_side = is_buy ? asks_ : bids_;
    const auto outbids = [&](const Order& other) {
      return is_buy ? order.price > other.price : order.price < other.price;
    };

    std::vector<Report> reports;
    while (order.quantity > 0 && !opposite_side.empty()) {
      Order& maker = opposite_side.front();
      if (maker.price != order.price && !outbids(maker)) break;
      const unsigned traded = std::min(order.quantity, maker.quantity);
      reports.push_back({Event::Trade, order.id, maker.id, maker.price, traded});
      order.quantity -= traded;
      maker.quantity -= traded;
      if (maker.quantity == 0) opposite_side.pop_front();
    }
    if (order.quantity > 0) {
      const bool has_free_slot = bids_.size() + asks_.size() < kSlots;
      reports.push_back(make_report(order, has_free_slot ? Event::Rested : Event::Rejected));
      if (has_free_slot) own_side.insert(std::ranges::find_if(own_side, outbids), order);
    }
    return reports;
  }

 private:
  static Report make_report(const Order& order, Event event) {
    return {event, order.id, 0, order.price, order.quantity};
  }

  std::list<Order> bids_, asks_;
};

}  // namespace order_book
