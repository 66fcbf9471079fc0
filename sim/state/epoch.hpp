// The basic values of the memory model: epochs, code sites, memory orders and words.
#pragma once

#include <cstdint>
#include <cstring>

#include <ringsim/dialect/abi.hpp>
#include <ringsim/host/identifiers.hpp>

namespace ring::sim {

using abi::Order;
using abi::Scope;
using abi::Word;

/// A thread and a logical time, as in FastTrack.
struct Epoch {
  ThreadId thread = 0;
  LogicalTime time = 0;
};

/// The host's block has the first ids. Only a whole program has more host threads than kHost.
constexpr bool is_host_thread(ThreadId thread) { return thread < kWarpSize; }

inline constexpr CodeSite kCodeSiteMask = (1U << 24) - 1;

inline CodeSite to_code_site(const void* return_address) {
  return reinterpret_cast<std::uintptr_t>(return_address) & kCodeSiteMask;
}

constexpr bool is_acquire(Order order) {
  return order == Order::acquire || order == Order::acq_rel || order == Order::seq_cst;
}

constexpr bool is_release(Order order) {
  return order == Order::release || order == Order::acq_rel || order == Order::seq_cst;
}

/// `bytes` is 1, 2, 4 or 8.
[[gnu::always_inline]] inline Word load_word(const void* address, unsigned bytes) {
  const auto load = [&](auto value) {
    std::memcpy(&value, address, sizeof value);
    return Word{value};
  };
  switch (bytes) {
    case 4: return load(std::uint32_t{});
    case 8: return load(std::uint64_t{});
    case 2: return load(std::uint16_t{});
    default: return load(std::uint8_t{});
  }
}

[[gnu::always_inline]] inline void store_word(void* address, unsigned bytes, Word word) {
  const auto store = [&](auto value) { std::memcpy(address, &value, sizeof value); };
  switch (bytes) {
    case 4: return store(static_cast<std::uint32_t>(word));
    case 8: return store(word);
    case 2: return store(static_cast<std::uint16_t>(word));
    default: return store(static_cast<std::uint8_t>(word));
  }
}

}  // namespace ring::sim
