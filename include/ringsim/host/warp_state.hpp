// The operands that the lanes of a warp pass to a shuffle, vote or reduction.
//
// The simulator's warp operations use this class, and it also works standalone. Every operation
// takes the calling lane. A lane index of 32 or more is ignored.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace ring {

class WarpState {
 public:
  static constexpr unsigned kLanes = 32;

  void set_lane_active(unsigned lane) { active_ |= get_lane_bit(lane); }
  void set_lane_inactive(unsigned lane) { active_ &= ~get_lane_bit(lane); }
  void set_active_mask(std::uint32_t mask) { active_ = mask; }
  bool is_lane_active(unsigned lane) const { return (active_ & get_lane_bit(lane)) != 0; }
  std::uint32_t active_mask() const { return active_; }

  /// Stores an integer, or the bits of a float.
  template <class T>
  void set_lane_value(unsigned lane, T value) {
    static_assert(std::is_arithmetic_v<T>, "a lane holds an integer or a float");
    if (lane >= kLanes) return;
    if constexpr (std::is_integral_v<T>) {
      values_[lane] = static_cast<std::uint64_t>(value);
    } else {
      values_[lane] = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    }
  }

  template <class T = std::uint32_t>
  T lane_value(unsigned lane) const {
    const std::uint64_t bits = lane < kLanes ? values_[lane] : 0;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(bits);
    } else {
      return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
    }
  }

  void set_lane_predicate(unsigned lane, bool predicate) {
    predicates_ = (predicates_ & ~get_lane_bit(lane)) | (predicate ? get_lane_bit(lane) : 0);
  }

  /// If `source` is outside the warp, returns the value of `lane`.
  template <class T = std::uint32_t>
  T shuffle(unsigned lane, unsigned source) const {
    return lane_value<T>(source < kLanes ? source : lane);
  }
  template <class T = std::uint32_t>
  T shuffle_xor(unsigned lane, unsigned mask) const {
    return shuffle<T>(lane, lane ^ mask);
  }
  template <class T = std::uint32_t>
  T shuffle_up(unsigned lane, unsigned delta) const {
    return shuffle<T>(lane, delta <= lane ? lane - delta : lane);
  }
  template <class T = std::uint32_t>
  T shuffle_down(unsigned lane, unsigned delta) const {
    return shuffle<T>(lane, delta < kLanes ? lane + delta : lane);
  }

  /// Votes include only the active lanes, and return the same result to every lane.
  std::uint32_t ballot(unsigned /*lane*/) const { return predicates_ & active_; }
  unsigned popc_ballot(unsigned lane) const { return std::popcount(ballot(lane)); }
  bool vote_all(unsigned lane) const { return ballot(lane) == active_; }
  bool vote_any(unsigned lane) const { return ballot(lane) != 0; }

  /// The value of `lane` after shuffles down by 16, 8, 4, 2 and 1 that skip inactive lanes. For
  /// lane 0 this is the result of the whole warp.
  float reduce_sum(unsigned lane) const {
    return reduce<float>(lane, [](float a, float b) { return a + b; });
  }
  float reduce_max(unsigned lane) const {
    return reduce<float>(lane, [](float a, float b) { return std::fmax(a, b); });
  }
  float reduce_min(unsigned lane) const {
    return reduce<float>(lane, [](float a, float b) { return std::fmin(a, b); });
  }

  template <class T, class Combine>
  T reduce(unsigned lane, Combine combine) const {
    std::array<T, kLanes> partial{};
    for (unsigned index = 0; index < kLanes; ++index) partial[index] = lane_value<T>(index);
    std::uint32_t valid_mask = active_;
    for (unsigned delta = kLanes / 2; delta > 0; delta /= 2) {
      for (unsigned index = lane; index < kLanes - delta && index < lane + delta; ++index) {
        if (!(valid_mask & get_lane_bit(index + delta))) continue;
        const T partner_value = partial[index + delta];
        partial[index] = valid_mask & get_lane_bit(index) ? combine(partial[index], partner_value)
                                                          : partner_value;
        valid_mask |= get_lane_bit(index);
      }
    }
    return valid_mask & get_lane_bit(lane) ? partial[lane] : T{};
  }

 private:
  static constexpr std::uint32_t get_lane_bit(unsigned lane) {
    return lane < kLanes ? 1U << lane : 0;
  }

  std::uint32_t active_ = ~0U;
  std::uint32_t predicates_ = 0;
  std::array<std::uint64_t, kLanes> values_{};
};

}  // namespace ring
