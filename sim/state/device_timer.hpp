// Simulated time in nanoseconds. It is derived from the step count, so a seed replays it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ring::sim {

class DeviceTimer {
 public:
  std::uint64_t get_time_ns(std::uint64_t step_count) const {
    return kStartNs + step_count / kStepsPerNanosecond + skipped_ns_;
  }
  /// Does nothing if `time_ns` has passed, so concurrent sleeps overlap, as on a GPU.
  void advance_to(std::uint64_t time_ns, std::uint64_t step_count) {
    skipped_ns_ += time_ns - std::min(time_ns, get_time_ns(step_count));
  }

  /// A thread's `thread_read_count`-th read since the device's `progress` count changed. Time
  /// accelerates for a thread that only polls it: a second takes about 8,000 reads, a day 12,000.
  std::uint64_t read_time_ns(std::uint64_t step_count, std::uint64_t progress,
                             unsigned thread_read_count) {
    ++skipped_ns_;
    ++read_count_;
    if (progress != progress_) {
      progress_ = progress;
      progress_time_ns_ = get_time_ns(step_count);
    }
    const unsigned doublings =
        std::min(thread_read_count < 4096 ? 0 : (thread_read_count - 4096) / 256, 36U);
    advance_to(progress_time_ns_ + (std::uint64_t{20} * thread_read_count << doublings),
               step_count);
    return get_time_ns(step_count);
  }
  std::uint64_t get_read_count() const { return read_count_; }

 private:
  static constexpr std::uint64_t kStartNs = 1'000'000'000;
  static constexpr std::uint64_t kStepsPerNanosecond = 8;

  std::uint64_t skipped_ns_ = 0;
  std::uint64_t read_count_ = 0;
  std::uint64_t progress_ = 0;
  std::uint64_t progress_time_ns_ = kStartNs;
};

}  // namespace ring::sim
