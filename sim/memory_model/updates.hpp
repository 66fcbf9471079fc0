// The arithmetic of the read-modify-writes.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/memory_model/mbarrier_word.hpp"
#include "sim/state/epoch.hpp"

namespace ring::sim {

template <class Float, class Bits>
Word apply_float_update(abi::Update update, Bits old, Bits operand, bool flushes_subnormals) {
  const auto flush = [&](Float x) {
    return flushes_subnormals && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(Float{0}, x)
                                                                    : x;
  };
  const auto a = std::bit_cast<Float>(old);
  const auto b = std::bit_cast<Float>(operand);
  if (update == abi::Update::add_float) return std::bit_cast<Bits>(flush(flush(a) + flush(b)));
  // As in libcu++, the old value stays if either is NaN, or if they are zeros of different sign.
  return (update == abi::Update::min_float ? b < a : a < b) ? operand : old;
}

/// `flushes_subnormals` treats subnormal floats as zero, as atomics on global memory do.
[[gnu::always_inline]] inline Word apply_update(abi::Update update, Word old, Word operand,
                                                unsigned bytes, bool flushes_subnormals) {
  using enum abi::Update;
  const unsigned unused_bits = 64 - 8 * bytes;
  const auto truncate = [&](Word value) { return value << unused_bits >> unused_bits; };
  const auto signed_less = [&](Word a, Word b) {
    return static_cast<std::int64_t>(a << unused_bits) <
           static_cast<std::int64_t>(b << unused_bits);
  };
  if (update == add) [[likely]]
    return truncate(old + operand);
  operand = truncate(operand);
  switch (update) {
    case exchange: return operand;
    case bit_and: return old & operand;
    case bit_or: return old | operand;
    case bit_xor: return old ^ operand;
    case min_signed: return std::min(old, operand, signed_less);
    case max_signed: return std::max(old, operand, signed_less);
    case min_unsigned: return std::min(old, operand);
    case max_unsigned: return std::max(old, operand);
    case mbarrier:
      return MbarrierWord::decode(old).apply(std::bit_cast<MbarrierOperation>(operand)).encode();
    case increment: return old >= operand ? 0 : old + 1;
    case decrement: return old == 0 || old > operand ? operand : old - 1;
    default:
      return bytes == 4 ? apply_float_update<float, std::uint32_t>(update, old, operand,
                                                                   flushes_subnormals)
                        : apply_float_update<double, Word>(update, old, operand, false);
  }
}

/// A strong write, as a function of the value that it replaces.
struct WriteOperation {
  [[gnu::always_inline]] Word apply(Word old) const {
    if (is_conditional && old != expected) return old;
    return apply_update(update, old, operand, bytes, flushes_subnormals);
  }

  Word operand;
  Word expected;  // of a compare-and-swap
  abi::Update update;
  unsigned char bytes;
  bool is_store;        // it reads nothing
  bool is_conditional;  // a compare-and-swap
  bool flushes_subnormals;
};

}  // namespace ring::sim
