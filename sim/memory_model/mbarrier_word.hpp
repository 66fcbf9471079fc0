// The 64 bits of an mbarrier in shared memory. Its operations are atomic updates of that word, so
// they release, acquire, race and wake pollers as any other atomic does.
#pragma once

#include <bit>
#include <cstdint>

#include <ringsim/dialect/abi.hpp>

namespace ring::sim {

/// The operand of abi::Update::mbarrier.
struct MbarrierOperation {
  std::uint32_t arrival_count : 31;
  std::uint32_t is_drop : 1;
  std::int32_t byte_count;
};

struct MbarrierWord {
  static constexpr std::int64_t kMaxCount = (1 << 20) - 1;

  static MbarrierWord decode(abi::Word word) { return std::bit_cast<MbarrierWord>(word); }
  abi::Word encode() const { return std::bit_cast<abi::Word>(*this); }

  MbarrierWord apply(MbarrierOperation operation) const {
    MbarrierWord next = *this;
    next.byte_count += operation.byte_count;
    next.pending_count -= operation.arrival_count;
    if (operation.is_drop) next.expected_count -= operation.arrival_count;
    if (next.pending_count == 0 && next.byte_count == 0) {
      ++next.phase;
      next.pending_count = next.expected_count;
    }
    return next;
  }

  // Translated PTX reads the phase parity and the pending count from these bits.
  std::uint64_t phase : 3;
  std::uint64_t pending_count : 20;
  std::uint64_t expected_count : 20;
  std::int64_t byte_count : 21;  // the transaction count
};

}  // namespace ring::sim
