// The happens-before state of threads, blocks and grids. memory_model/causality.hpp has the rules.
//
// A clock is a set of facts of one form: "every access of this group before time t happens before
// this point". A group is a thread, a warp, a block or a grid, so a barrier is one fact whatever
// its size. The frequent facts (a thread's own barriers, earlier launches) are stored as plain
// times. Only those acquired through flags and fences are stored in a VectorClock.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/state/epoch.hpp"
#include "sim/state/lattice_map.hpp"

namespace ring::sim {

struct MaxTime {
  LogicalTime operator()(LogicalTime a, LogicalTime b) const { return std::max(a, b); }
};
using VectorClock = PersistentLatticeMap<LogicalTime, MaxTime>;

struct JoinClocks {
  VectorClock operator()(VectorClock a, const VectorClock& b) const {
    a.join(b);
    return a;
  }
};

/// One clock for each of the block, device and system scopes.
struct ScopedClocks {
  VectorClock& operator[](Scope scope) { return clocks[static_cast<int>(scope) - 1]; }
  const VectorClock& operator[](Scope scope) const { return clocks[static_cast<int>(scope) - 1]; }

  std::array<VectorClock, 3> clocks;
};

/// The clocks that a strong write releases, by the scope that is needed to acquire them.
struct Release {
  bool empty() const { return by_block.empty() && system.empty(); }
  void join(const Release& other) {
    by_block.join(other.by_block);
    device.join(other.device);
    system.join(other.system);
  }

  PersistentLatticeMap<VectorClock, JoinClocks> by_block;  // for acquirers in the releaser's block
  VectorClock device;
  VectorClock system;
};

struct GridClocks {
  bool contains(ThreadId thread) const { return thread - first < end - first; }
  std::size_t get_block_index(ThreadId thread) const { return (thread - first) >> block_shift; }
  ThreadId get_first_thread(std::size_t block) const { return first + (block << block_shift); }

  ThreadId first = 0;
  ThreadId end = 0;
  unsigned block_shift = 0;
  LogicalTime barrier = 0;    // the time of the last grid barrier
  VectorClock clock;          // common to every thread of the grid
  VectorClock pending_clock;  // of the blocks that have ended or wait at the grid barrier
  /// For each started block: once it has ended, the time of its last release or grid barrier.
  std::vector<LogicalTime> last_release_times;
};

/// The most recent writes of other threads that a block's threads have read or overwritten.
class WriteDependencies {
 public:
  struct Entry {
    std::uint64_t serial = 0;  // 0 if there is none
    const std::byte* address = nullptr;
  };

  void add(Entry entry) {
    if (entry.serial > latest_.serial) std::swap(entry, latest_);
    if (entry.serial > latest_elsewhere_.serial && entry.address != latest_.address)
      latest_elsewhere_ = entry;
  }
  /// The most recent one whose address is not `excluded`.
  Entry get_latest(const std::byte* excluded) const {
    return latest_.address != excluded ? latest_ : latest_elsewhere_;
  }

 private:
  Entry latest_;
  Entry latest_elsewhere_;  // at another address than latest_
};

struct ThreadClocks {
  struct ObservedRelease {
    const void* address;
    ScopedClocks clocks;
  };

  VectorClock clock;             // in addition to its block's
  bool is_listed = false;        // in BlockClocks::threads_with_clocks
  bool has_clock_state = false;  // some member must be cleared when the thread exits
  ScopedClocks fenced;           // released by its fences; its later strong writes release them
  ScopedClocks observed;         // observed by its strong reads; its next fence acquires them
  /// Released by its release accesses; its later strong writes to the same address release them.
  std::unique_ptr<std::unordered_map<const void*, ScopedClocks>> released;
  /// The most recent parts of `observed`, which an acquire access to the same address acquires.
  std::vector<ObservedRelease> observed_by_address;
  // Write::serial of its last strong write, and of its last update (0 if that wrote nothing).
  std::uint64_t last_write = 0;
  std::uint64_t last_update = 0;
};

struct BlockClocks {
  bool contains(ThreadId thread) const { return thread - first < size; }

  ThreadId first = 0;
  unsigned size = 0;
  LogicalTime barrier = 0;  // the time of the last block barrier
  LogicalTime last_release = 0;
  GridClocks* grid = nullptr;
  VectorClock clock;
  VectorClock pending_clock;  // of the threads that have exited since the last barrier
  VectorClock fence_clock;    // of the block's last seq_cst fence
  /// What its threads observed, without acquiring it, before the last barrier. It orders the
  /// block's strong accesses, but not its plain ones. The Programming Guide's last-block reduction
  /// needs it.
  VectorClock strong_clock;
  VectorClock pending_strong_clock;  // of the threads that have exited since
  WriteDependencies dependencies;
  std::vector<std::uint64_t> incomplete_writes;  // see WriteReordering; oldest first
  std::vector<ThreadClocks*> threads_with_clocks;
  std::array<LogicalTime, 32> warp_barriers{};  // the time of each warp's last full __syncwarp
};

/// A thread, as the memory model sees it.
struct Actor {
  ThreadId id = 0;
  BlockClocks* block = nullptr;
  ThreadClocks* thread = nullptr;
};

}  // namespace ring::sim
