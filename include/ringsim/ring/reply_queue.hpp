// The replies that the host has collected, sorted into the order of their requests.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include <ringsim/ring/wire.hpp>

namespace ring {

/// Payloads are contiguous, so consecutive replies are moved in one copy.
class ReplyQueue {
 public:
  explicit ReplyQueue(std::size_t reply_bytes) : bytes_(reply_bytes) {}

  /// The number of replies that can be popped.
  std::size_t get_ready_count() const { return ready_ - front_; }
  const std::byte* get_payloads() const { return get_payload(front_); }
  const wire::ReplyTag* get_tags() const { return tags_.data() + front_; }
  void pop(std::size_t count) { front_ += count; }

  /// Adds `count` replies, which `fill(payloads, tags)` writes.
  template <class Fill>
  void append(std::size_t count, Fill fill) {
    reserve_capacity(count);
    fill(get_payload(end_), tags_.data() + end_);
    for (std::size_t i = std::max(end_, ready_ + 1); i < end_ + count; ++i) {
      sorted_ = sorted_ && tags_[i - 1].serial <= tags_[i].serial;
    }
    end_ += count;
  }

  /// Makes the replies up to `serial` ready. All messages below `serial` must be complete.
  void release_up_to(std::uint64_t serial) {
    if (!sorted_) sort_pending();
    const auto is_released = [&](const wire::ReplyTag& tag) { return tag.serial <= serial; };
    ready_ = std::partition_point(tags_.data() + ready_, tags_.data() + end_, is_released) -
             tags_.data();
  }

 private:
  std::byte* get_payload(std::size_t index) { return payloads_.data() + index * bytes_; }
  const std::byte* get_payload(std::size_t index) const {
    return payloads_.data() + index * bytes_;
  }

  void reserve_capacity(std::size_t count) {
    if (front_ > 0 && front_ >= end_ - front_) {
      std::copy(get_payload(front_), get_payload(end_), get_payload(0));
      std::copy(tags_.data() + front_, tags_.data() + end_, tags_.data());
      ready_ -= front_;
      end_ -= front_;
      front_ = 0;
    }
    if (end_ + count <= tags_.size()) return;
    tags_.resize(end_ + count);
    payloads_.resize(tags_.size() * bytes_);
  }

  /// The sort is stable, so the replies to one message keep their order.
  void sort_pending() {
    std::vector<std::size_t> order(end_ - ready_);
    std::iota(order.begin(), order.end(), 0);
    const std::vector<wire::ReplyTag> tags(tags_.data() + ready_, tags_.data() + end_);
    const std::vector<std::byte> payloads(get_payload(ready_), get_payload(end_));
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return tags[a].serial < tags[b].serial; });
    for (std::size_t i = 0; i < order.size(); ++i) {
      tags_[ready_ + i] = tags[order[i]];
      std::copy_n(payloads.data() + order[i] * bytes_, bytes_, get_payload(ready_ + i));
    }
    sorted_ = true;
  }

  std::size_t bytes_;
  std::vector<std::byte> payloads_;
  std::vector<wire::ReplyTag> tags_;
  // [front_, ready_) can be popped, and [ready_, end_) waits for earlier replies.
  std::size_t front_ = 0, ready_ = 0, end_ = 0;
  bool sorted_ = true;
};

}  // namespace ring
