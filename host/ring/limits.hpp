// Limits of RingKernelConfig.
#pragma once

#include <cstddef>

namespace ring {

inline constexpr unsigned kMaxBlockSize = 1024;
inline constexpr unsigned kMaxGridSize = 1U << 16;
inline constexpr unsigned kMaxQueueCapacity = 1U << 24;
inline constexpr unsigned kMaxIdleSleepNs = 1'000'000;  // the limit of __nanosleep
inline constexpr std::size_t kMaxMessageBytes = std::size_t{1} << 20;

/// The slot size of a kernel without a handler, and the default minimum for an inbox.
inline constexpr std::size_t kDefaultSlotBytes = 64;

}  // namespace ring
