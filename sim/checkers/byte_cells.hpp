// Storage for the words that have a cell for each byte.
#pragma once

#include <array>
#include <cstdint>

#include "sim/state/shadow.hpp"

namespace ring::sim {

/// An array that grows in place. Kernels with 1-byte accesses fill hundreds of megabytes, so its
/// pages stay mapped for the next schedule.
class ByteCells {
 public:
  using Word = std::array<Cell, 4>;

  ByteCells() = default;
  ByteCells(const ByteCells&) = delete;
  ~ByteCells();

  Word& operator[](std::uint32_t index) const { return words_[index]; }
  std::uint32_t size() const { return size_; }
  /// The new word is uninitialized.
  void emplace_back() {
    if (size_++ == 0) acquire_mapping();
  }

 private:
  void acquire_mapping();

  Word* words_ = nullptr;
  std::uint32_t size_ = 0;
};

}  // namespace ring::sim
