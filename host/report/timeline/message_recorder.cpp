#include "host/report/timeline/message_recorder.hpp"

#include <format>

#include "host/system/text.hpp"

namespace ring {
namespace {

// Outside the detailed spans, messages are sampled.
constexpr Tick kSamplesPerQueue = 100;
constexpr std::size_t kMaxSampledMessages = 2000;

}  // namespace

MessageRecorder::MessageRecorder(std::span<const KernelSummary> kernels, Timeline& timeline)
    : timeline_(timeline), decoder_(kernels) {
  for (const MessageQueue& description : decoder_.get_queues()) {
    queues_.push_back({&description});
    if (description.buffer_name.empty()) continue;
    queues_.back().gauge_index = timeline.gauges.size();
    timeline.gauges.push_back(
        {description.kernel, description.buffer_name, description.capacity, {{0, 0}}});
  }
}

void MessageRecorder::on_write(const sim::Event& event, Timeline::Point point,
                               const sim::Symbolizer& symbolizer) {
  for (const auto& [kind, queue_index, message_count] : decoder_.decode_write(event, symbolizer)) {
    Queue& queue = queues_[queue_index];
    if (kind == QueueEvent::Kind::enqueue) {
      queue.batches.push_back({point, message_count});
    } else if (kind == QueueEvent::Kind::dequeue) {
      record_dequeue(queue, message_count, point);
    } else if (queue.gauge_index) {
      record_occupancy(timeline_.gauges[*queue.gauge_index], point.tick, message_count);
    }
  }
}

void MessageRecorder::record_dequeue(Queue& queue, std::uint64_t message_count,
                                     Timeline::Point point) {
  const bool is_detailed = timeline_.is_detailed(point.tick);
  while (message_count > 0 && !queue.batches.empty()) {
    Batch& batch = queue.batches.front();
    const std::uint64_t count = std::min(message_count, batch.message_count);
    if (is_detailed ||
        (point.tick >= queue.next_sample_tick && sampled_count_ < kMaxSampledMessages)) {
      sampled_count_ += is_detailed ? 0 : 1;
      queue.next_sample_tick = point.tick + timeline_.end / kSamplesPerQueue;
      const std::string& sender = timeline_.rows[batch.from.row].kernel;
      timeline_.messages.push_back(
          {batch.from, point,
           std::format("{} {}{} from {} to {}", queue.description->message_name,
                       queue.dequeued_count + 1,
                       count > 1 ? std::format(" and {} more", count - 1) : "",
                       sender.empty() ? "the host" : sender,
                       point.row == 0 ? "the host" : queue.description->kernel),
           batch.from.row != 0 && point.row != 0});
    } else {
      omitted_count_ += count;
    }
    queue.dequeued_count += count;
    message_count -= count;
    if ((batch.message_count -= count) == 0) queue.batches.pop_front();
  }
}

/// Outside the detailed spans, a bucket keeps only its peak and its last value.
void MessageRecorder::record_occupancy(Timeline::Gauge& gauge, Tick tick,
                                       std::uint64_t message_count) const {
  auto& samples = gauge.samples;
  if (samples.back().count == message_count) return;
  if (samples.size() > 2) {
    Timeline::Gauge::Sample& peak = samples[samples.size() - 2];
    if (peak.tick / timeline_.bucket_length == tick / timeline_.bucket_length &&
        !timeline_.is_detailed({peak.tick, tick})) {
      if (samples.back().count > peak.count) peak = samples.back();
      samples.pop_back();
    }
  }
  samples.push_back({tick, message_count});
}

void MessageRecorder::finish() {
  if (omitted_count_ == 0) return;
  timeline_.omissions.push_back(std::format(
      "Elsewhere, ring occupancy keeps its peaks, and messages are sampled: {} omitted.",
      format_count(omitted_count_, "is", "are")));
}

}  // namespace ring
