// The state of the primitives that only translated PTX uses: named barriers, mbarriers,
// asynchronous copies and clusters.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <ringsim/ptx/abi.hpp>

#include "sim/state/clocks.hpp"
#include "sim/state/device_memory.hpp"
#include "sim/state/shadow.hpp"

namespace ring::sim {

struct Block;

/// A warp arrives as a whole, once all of its live lanes have reached the barrier.
struct NamedBarrier {
  static constexpr unsigned kCount = 16;

  struct WarpArrival {
    std::uint32_t lanes = 0;
    std::uint32_t waiting_lanes = 0;  // the others continue once the warp has arrived
    std::uint32_t true_lanes = 0;
    unsigned thread_count = 0;
    VectorClock clock;
  };

  std::array<WarpArrival, 32> warps;
  std::uint32_t arrived_warps = 0;
  std::uint64_t phase = 0;
  Epoch first_arrival;  // of the current phase
  CodeSite first_site = 0;
};

/// The completion of a group of asynchronous copies.
struct Completion {
  std::map<ThreadId, LogicalTime> waits;  // each thread's first wait that has observed it
  bool is_assumed = false;                // too old to keep track of
};

/// The source or the destination of an asynchronous copy. The copy runs at its issue. An access
/// that conflicts with it, and does not follow a wait for its completion, is a race.
struct CopyRange {
  std::size_t byte_count = 0;
  Epoch issue;
  CodeSite site = 0;
  std::vector<std::shared_ptr<Completion>> completions;  // any one of them suffices
};

struct CopyRanges {
  std::multimap<const std::byte*, std::shared_ptr<CopyRange>> by_address;
  std::size_t max_byte_count = 0;
  std::size_t size_after_pruning = 0;
};

/// One thread's commit groups of one kind.
struct CopyGroups {
  std::shared_ptr<Completion> open;
  std::deque<std::shared_ptr<Completion>> committed;  // null for an empty group
};

/// What its word in shared memory does not hold. See memory_model/mbarrier_word.hpp.
struct Mbarrier {
  std::uint64_t phase = 0;
  std::vector<ThreadId> arrivals, previous_arrivals;
  std::map<std::uint64_t, std::shared_ptr<Completion>> completions;  // by phase
};

struct ProxyFence {
  Epoch epoch;
  VectorClock clock;
  bool covers_shared = false, covers_global = false;
};

struct ProxyFences {
  std::deque<ProxyFence> recent;
  LogicalTime discarded_until = 0;
};

struct Cluster {
  abi::Index size{};
  // By rank.
  std::vector<Block*> blocks;  // null once it has ended
  std::vector<SharedMemory*> shared;
  std::vector<std::unique_ptr<SharedMemory>> released_shared;  // not reused before all have ended
  // The barrier.
  unsigned live_count = 0, arrived_count = 0;
  std::uint64_t phase = 0;
  VectorClock clock, completed_clock;
};

struct PtxThreadState {
  static constexpr std::uint8_t kNotWaiting = 255, kClusterBarrier = NamedBarrier::kCount;

  std::uint8_t barrier = kNotWaiting;  // at which it is suspended
  bool has_arrived_at_cluster = false;
  std::uint64_t cluster_phase = 0;  // of that arrival
  Word barrier_result = 0;
  std::unique_ptr<std::array<CopyGroups, 3>> copy_groups;     // by abi::CopyGroup
  std::vector<std::shared_ptr<CopyRange>> unattached_copies;  // cp.async not yet waited for
};

/// Created when a thread of the block first needs it.
struct PtxBlockState {
  std::vector<PtxThreadState> threads;
  std::map<unsigned, NamedBarrier> barriers;
  VectorClock exit_clock;  // of the threads that have exited
  std::shared_ptr<Cluster> cluster;
  bool has_reserved_shared = false;
};

/// A load whose finding waits until its value is used. See abi::Origin.
struct SuspectLoad {
  Region region;  // a copy, since the original may be freed
  std::size_t offset = 0, byte_count = 0;
  Access read, racing_write;
  bool is_speculative = false;
};

/// A word of memory to which a suspect value was copied.
struct UndefinedWord {
  Access write;
  abi::Origin origin = 0;
};

struct PtxDeviceState {
  bool has_copy_ranges() const {
    return !copy_sources.by_address.empty() || !copy_destinations.by_address.empty();
  }

  CopyRanges copy_sources, copy_destinations;
  std::unordered_map<const std::byte*, UndefinedWord> undefined_words;
  std::deque<SuspectLoad> suspect_loads;
  std::map<std::pair<CodeSite, bool>, abi::Origin> first_suspect_loads;  // true for races
  std::map<const std::byte*, Mbarrier> mbarriers;
  std::unordered_map<ThreadId, ProxyFences> proxy_fences;  // by the block's first thread
  std::unordered_set<CodeSite> bulk_copy_sites;
  std::unordered_map<ThreadId, std::byte*> grid_workspaces;  // by the grid's first thread
};

}  // namespace ring::sim
