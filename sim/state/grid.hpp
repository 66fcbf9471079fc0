// The state of a launch: its grid, and the blocks, warps and threads that have started.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <unordered_map>
#include <vector>

#include <ringsim/host/warp_state.hpp>

#include <ringsim/host/scheduler.hpp>
#include "host/device/backend.hpp"
#include "sim/fiber/fiber.hpp"
#include "sim/state/clocks.hpp"
#include "sim/state/device_memory.hpp"
#include "sim/state/ptx_state.hpp"
#include "sim/state/shadow.hpp"

namespace ring::sim {

template <class Function>
void for_each_bit(std::uint32_t mask, Function function) {
  for (; mask != 0; mask &= mask - 1) function(static_cast<unsigned>(std::countr_zero(mask)));
}

/// The bit of the thread with linear `index` in its warp's lane masks.
constexpr std::uint32_t get_lane_bit(unsigned index) { return 1U << index % kWarpSize; }

struct PolledWord {
  bool is_unchanged() const { return load_word(address, bytes) == value; }

  const std::byte* address = nullptr;
  unsigned bytes = 0;
  Word value = 0;
};

/// The spin loop detector's record of a thread's strong reads. See execution/polling.hpp.
struct PollState {
  /// Call when the thread changes memory, which shows that it is not only waiting.
  void restart_detection() {
    spin_word.address = nullptr;
    parked_state_hash = 0;
    repeat_count = miss_count = miss_limit = 0;
  }

  PolledWord spin_word;         // the read that the thread is expected to repeat
  unsigned repeat_count = 0;    // consecutive reads of spin_word with an unchanged value
  unsigned miss_count = 0;      // reads of other words since the last repeat
  unsigned miss_limit = 0;      // the miss_count above which another spin_word is chosen
  unsigned spin_threshold = 0;  // the repeat_count above which the thread may be parked
  bool has_read_clock = false;  // then waiting changes the thread's state
  std::array<std::uint64_t, 3> state_hashes{};
  std::uint64_t parked_state_hash = 0;  // from when it was last parked until its next repeat
  std::vector<PolledWord> words;        // all that the loop reads
  std::uint64_t parking_id = 0;         // unique for each time that a thread is parked
};

/// The last strong read of another thread's write. Race reports use it to name the flag.
struct ReadsFrom {
  std::uint64_t write = 0;  // Write::serial
  CodeSite site = 0;
};

struct Thread {
  Fiber* fiber = nullptr;                  // null before the thread starts and after it exits
  bool collectives_forbidden = false;      // a barrier or a warp collective is a finding
  bool needs_reset = false;                // the fields below differ from a new thread's
  bool is_after_seq_cst_fence = false;     // between the two steps of a seq_cst access
  CodeSite site = 0;                       // of its last strong access, fence or sleep
  const std::byte* saved_state = nullptr;  // during such a call: its registers and frames
  ThreadClocks clocks;
  PollState poll;
  ReadsFrom last_reads_from;
  std::uint64_t progress_at_clock_read = 0;  // the device's progress count at its last clock read
  unsigned clock_read_count = 0;             // since that count changed
};

/// A pending warp collective. Lanes match by operation and mask, not by call site.
struct WarpCollective {
  abi::WarpOp op{};
  std::uint32_t mask = 0;
  std::uint32_t arrived = 0;
};

/// The lanes that have converged at one __activemask() call.
struct ConvergenceGroup {
  abi::BarrierLocation location{};
  std::uint32_t arrived = 0;
};

struct Warp {
  struct Operands {
    CodeSite site;
    std::uint8_t source;  // the lane that a shuffle reads
  };

  // Lane masks.
  std::uint32_t existing = 0;
  std::uint32_t live = 0;  // have not exited
  std::uint32_t started = 0;
  std::uint32_t parked = 0;
  std::uint32_t stuck = 0;  // in an infinite loop that never enters the simulator

  // A lane that has arrived at the block's current barrier, and its call path. 0 if there is none.
  CodeSite barrier_site = 0;
  unsigned barrier_lane = 0;

  unsigned collective_count = 0;
  std::vector<ConvergenceGroup> convergence_groups;
  std::array<WarpCollective, kWarpSize> collectives;
  std::array<Operands, kWarpSize> operands;
  WarpState state;
};

struct Barrier {
  enum class Kind : std::uint8_t { plain, voting, grid };

  abi::BarrierLocation location{};  // location.file is null until a thread arrives
  Kind kind{};
  abi::BarrierReduction reduction{};
  unsigned first_arrival = 0;  // a thread index
  unsigned pending_count = 0;  // live threads that have not arrived
  unsigned vote_count = 0;
};

struct Grid;

struct Block : ReadyBlock {
  static constexpr std::size_t kNotReady = -1;

  Actor get_actor(unsigned index) { return {first + index, &clocks, &threads[index].clocks}; }
  /// Of the thread's last warp collective, or its last barrier arrival on the slow path.
  CodeSite get_collective_site(unsigned index) const {
    return warp_records[index / kWarpSize].operands[index % kWarpSize].site;
  }
  /// Sizes a new or reused block for `thread_count` threads, none of them started.
  void reset_threads(unsigned thread_count);

  Barrier barrier;
  std::vector<Thread> threads;  // at least clocks.size
  std::vector<Warp> warp_records;
  const abi::Index* thread_indices = nullptr;
  Grid* grid = nullptr;  // null for the host
  unsigned warp_count = 0;
  unsigned live_count = 0;
  abi::Index index{};
  std::size_t ready_index = kNotReady;  // in the dispatcher's list
  std::size_t resident_index = 0;       // in Residency::get_blocks()
  std::unique_ptr<SharedMemory> shared;
  BlockClocks clocks;
  ReadLog log;
  ReadsFrom last_reads_from;  // the latest of any of its threads
  std::unique_ptr<PtxBlockState> ptx;
};

struct Grid {
  bool has_ended() const { return ended_count == block_count; }
  /// A copy or a memset of a whole program, which has no device code.
  bool is_transfer() const { return !module->module; }

  Launch launch;
  LoadedModule* module = nullptr;
  abi::Entry entry = nullptr;
  std::span<const std::byte> kernel_code;
  std::vector<void*> arguments;
  std::vector<abi::Index> thread_indices;
  GridClocks* clocks = nullptr;
  LogicalTime launch_time = 0;
  std::uint64_t block_count = 0;
  std::uint64_t capacity = 0;  // how many of its blocks fit on an empty device
  std::uint64_t started_count = 0;
  std::uint64_t ended_count = 0;
  /// The entries that differ from the identity in a permutation of the block indices. Its first
  /// started_count entries are the started blocks.
  std::unordered_map<std::uint64_t, std::uint64_t> start_order;
  std::vector<Block*> blocks_at_barrier;
  std::vector<std::unique_ptr<SharedMemory>> free_shared_memory;
  bool is_joined = false;
  CodeSite host_site = 0;     // of the call that launched it, in a whole program
  VectorClock primary_clock;  // what `griddepcontrol.wait` acquires
};

}  // namespace ring::sim
