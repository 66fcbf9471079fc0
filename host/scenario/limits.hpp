// Input limits of a scenario. Larger input is rejected before it is processed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ring::limits {

inline constexpr std::uint64_t kScenarioBytes = std::uint64_t{64} << 20;
inline constexpr std::uint64_t kDataFileBytes = std::uint64_t{4} << 30;
inline constexpr std::uint64_t kBufferBytes = std::uint64_t{16} << 30;  // total of all buffers
inline constexpr std::size_t kNesting = 64;
inline constexpr std::uint64_t kAliasedValues = 20'000'000;         // total after expansion
inline constexpr std::uint64_t kMessages = std::uint64_t{1} << 40;  // in one step
inline constexpr std::size_t kKernels = 1024;
inline constexpr std::size_t kSuppressions = 256;
inline constexpr std::size_t kMatrixCombinations = 4096;
inline constexpr std::size_t kSubstitutedBytes = 4096;  // in one scalar

}  // namespace ring::limits
