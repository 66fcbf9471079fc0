// Adds the messages and the queue occupancy of ring kernels to a timeline.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "host/report/timeline/timeline.hpp"
#include "host/ring/traffic_decoder.hpp"

namespace ring {

class MessageRecorder {
 public:
  /// `timeline` must already have its rows, bucket length and detailed spans.
  MessageRecorder(std::span<const KernelSummary> kernels, Timeline& timeline);

  /// Call it for every strong write.
  void on_write(const sim::Event& event, Timeline::Point point, const sim::Symbolizer& symbolizer);
  void finish();

 private:
  struct Batch {
    Timeline::Point from;
    std::uint64_t message_count = 0;
  };
  struct Queue {
    const MessageQueue* description = nullptr;
    std::optional<std::size_t> gauge_index;
    std::deque<Batch> batches;  // enqueued and not yet dequeued, oldest first
    std::uint64_t dequeued_count = 0;
    Tick next_sample_tick = 0;
  };

  void record_dequeue(Queue& queue, std::uint64_t message_count, Timeline::Point point);
  void record_occupancy(Timeline::Gauge& gauge, Tick tick, std::uint64_t message_count) const;

  Timeline& timeline_;
  TrafficDecoder decoder_;
  std::vector<Queue> queues_;
  std::size_t sampled_count_ = 0;
  std::uint64_t omitted_count_ = 0;
};

}  // namespace ring
