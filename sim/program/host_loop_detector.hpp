// Decides whether a host thread is in a loop that only waits.
//
// While nothing changes, the thread's polls are counted. A window of polls starts at each power of
// two. If the thread's registers and frames recur within the window, the loop cannot end by itself.
// The decision is made at the window's end, so it does not depend on when the state first recurs.
#pragma once

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "sim/state/grid.hpp"

namespace ring::sim {

class HostLoopDetector {
 public:
  enum class Result { undecided, running, idle };

  /// Returns true for a failed poll: the thread's last poll of `key` also observed `value`. While
  /// `change_count` increases the thread may be computing, so only a few of those polls count.
  bool record_observation(const void* key, Word value, std::uint64_t change_count) {
    const auto known = std::ranges::find(observations_, key, &Observation::first);
    if (known == observations_.end()) {
      observations_[observation_count_++ % observations_.size()] = {key, value};
      return false;
    }
    return std::exchange(known->second, value) == value &&
           (change_count == change_count_ || ++busy_poll_count_ % kBusyPollPeriod == 0);
  }

  /// The passage of time can end a loop that reads the clock.
  void record_clock_read() { has_read_clock_ = true; }

  /// `word` is the simulated memory that the poll reads, if any.
  Result record_poll(std::uint64_t change_count, std::span<const std::byte> state,
                     std::optional<PolledWord> word) {
    if (std::exchange(change_count_, change_count) != change_count) poll_count_ = 0;
    if (++poll_count_ < kFirstWindowStart) return Result::undecided;
    const std::uint64_t start = std::bit_floor(poll_count_);
    const std::uint64_t end = start + std::min(start / 2, kMaxWindowLength);
    if (poll_count_ > end) return Result::undecided;
    if (poll_count_ == start) {
      checkpoint_ = XXH3_64bits(state.data(), state.size());
      has_cycle_ = has_read_clock_ = false;
      words_.clear();
    } else if (!has_cycle_) {
      has_cycle_ = XXH3_64bits(state.data(), state.size()) == checkpoint_;
    }
    if (word) words_.push_back(*word);
    if (poll_count_ < end) return Result::undecided;
    const bool is_idle =
        has_cycle_ && !has_read_clock_ && std::ranges::all_of(words_, &PolledWord::is_unchanged);
    return is_idle ? Result::idle : Result::running;
  }

  void restart() { poll_count_ = 0; }
  /// Those of the last window.
  std::span<const PolledWord> get_words() const { return words_; }

 private:
  static constexpr std::uint64_t kFirstWindowStart = 32;
  static constexpr std::uint64_t kMaxWindowLength = 1024;
  static constexpr std::uint64_t kBusyPollPeriod = 64;

  using Observation = std::pair<const void*, Word>;

  std::array<Observation, 8> observations_{};
  std::uint64_t observation_count_ = 0;
  std::uint64_t busy_poll_count_ = 0;
  std::uint64_t change_count_ = 0;
  std::uint64_t poll_count_ = 0;
  std::uint64_t checkpoint_ = 0;
  bool has_cycle_ = false;
  bool has_read_clock_ = false;
  std::vector<PolledWord> words_;
};

}  // namespace ring::sim
