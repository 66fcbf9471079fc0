// Random numbers that are the same on every platform, as the standard distributions are not.
#pragma once

#include <bit>
#include <cstdint>

namespace ring::sim {

/// SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
class SplitMix64 {
 public:
  explicit SplitMix64(std::uint64_t seed) : state_(mix(seed)) {}

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }
  std::uint32_t draw_uniform(std::uint32_t bound) { return (next() >> 32) * bound >> 32; }
  bool draw_bernoulli(std::uint32_t count) { return draw_uniform(count) == 0; }
  /// From 1 up to 2^bits, uniform in the exponent.
  std::uint32_t draw_log_uniform(unsigned bits) {
    const std::uint32_t least = 1U << draw_uniform(bits);
    return least + draw_uniform(least);
  }
  auto draw_element(const auto& values) { return values[draw_uniform(values.size())]; }

  /// The index of one of the bits set in `mask`.
  unsigned draw_set_bit(std::uint32_t mask) {
    if (std::has_single_bit(mask)) return std::countr_zero(mask);
    const unsigned guess = draw_uniform(32);
    if (mask >> guess & 1) return guess;
    for (unsigned skip = draw_uniform(std::popcount(mask)); skip > 0; --skip) mask &= mask - 1;
    return std::countr_zero(mask);
  }

 private:
  std::uint64_t state_;
};

}  // namespace ring::sim
