// Runs the threads of a device, one at a time, in the order that the scheduler picks.
//
// Threads switch to each other directly. The host is also a thread, and its stack runs all rare
// work that may throw or needs stack space: starting blocks, describing findings, detecting hangs.
// A thread acquires a fiber when it starts and releases it when it exits, so a kernel that never
// waits runs on one stack.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/fiber/fiber_pool.hpp"
#include "sim/memory_model/history.hpp"
#include "sim/state/device_state.hpp"

namespace ring::sim {

struct Engine;

/// A volatile access is a load or store of the compiled code, executed just after its hook returns.
/// The simulator completes it when the thread next enters.
struct VolatileAccess {
  StrongAccess access;  // access.address is null if none is pending
  bool is_write = false;
  Word latest_value = 0;
  Word stale_value = 0;  // placed in memory for a read to find
};

/// Most switches are between consecutive threads of a block that reach the same barrier, the same
/// warp collective or their exit. In a handoff chain each only switches to the next, and the
/// dispatcher accounts for their arrivals afterwards.
struct HandoffChain {
  /// Identifies what the threads of a chain arrive at.
  struct Target {
    const void* file;
    std::uint64_t key;
    bool operator==(const Target&) const = default;
  };
  static Target get_barrier_target(const char* file, Word position, Barrier::Kind kind) {
    return {file, kind == Barrier::Kind::plain ? position : ~position};
  }
  static Target get_collective_target(abi::WarpOp op, std::uint32_t mask) {
    return {nullptr, std::uint64_t{static_cast<unsigned>(op)} << 32 | mask};
  }
  static constexpr Target kThreadExit{nullptr, 0};  // no collective has an empty mask

  Target target{};
  WarpCollective* collective = nullptr;
  CodeSite barrier_site = 0;    // of every arrival; 0 in a run without checks
  const Thread* end = nullptr;  // null if no chain is active
  const abi::Index* thread_index = nullptr;
};

class Dispatcher {
 public:
  /// The running block's copy of the __shared__ variables.
  [[gnu::visibility("hidden")]] static inline std::byte* shared_memory_base = nullptr;

  explicit Dispatcher(Engine& engine);
  Dispatcher(const Dispatcher&) = delete;
  ~Dispatcher();

  /// Applies the bookkeeping that fast paths have deferred. Every call from device code starts with
  /// it, except the fast path of a plain access.
  void flush_deferred_state() {
    if (has_deferred_state_) [[unlikely]]
      flush_deferred_state_slow();
  }
  /// Disables the fast paths of steps until the next flush.
  void require_flush() { has_deferred_state_ = true; }
  void defer_volatile_access(const VolatileAccess& access);

  /// A scheduling point: other threads may run before this returns.
  void take_step() {
    if (--device_.counters.slice_steps_left <= 0) [[unlikely]]
      switch_to(reschedule());
  }
  /// Takes a step only if it needs no flush and does not end the time slice.
  bool try_take_step() {
    if (has_deferred_state_ || device_.counters.slice_steps_left <= 1) return false;
    --device_.counters.slice_steps_left;
    return true;
  }
  /// A step that ends the time slice and asks the scheduler to prefer other threads.
  void yield();
  /// Counts the step of an arrival at a barrier or collective, and returns the fiber to switch to.
  /// That is the running one if its thread is still ready and the time slice continues.
  Fiber* select_next_fiber() {
    if (--device_.counters.slice_steps_left <= 0 || device_.get_block().warps == 0) [[unlikely]]
      return reschedule();
    return enter_thread(device_.get_block().next_from(device_.running_index));
  }
  void switch_to(Fiber* next);
  /// Asks the scheduler for one of `option_count` options.
  unsigned choose_option(ChoicePoint::Kind kind, unsigned option_count);
  /// Resets the access budget, and yields if the thread has consumed all of it without a step.
  void handle_exhausted_access_budget();

  /// Makes the running thread not ready until it is woken. It does not switch.
  void suspend_running_thread() {
    clear_ready_lanes(device_.running_index / kWarpSize, get_lane_bit(device_.running_index));
  }
  void wake_lanes(Block& block, unsigned warp, std::uint32_t lanes) {
    if (lanes == 0) return;
    block.lanes[warp] |= lanes;
    block.warps |= 1U << warp;
    if (block.ready_index == Block::kNotReady) add_ready_block(block);
  }
  void wake_thread(Block& block, unsigned index) {
    wake_lanes(block, index / kWarpSize, get_lane_bit(index));
  }
  /// Continues the run without the running thread, which is suspended and will never be woken.
  [[noreturn]] void abandon_current_thread();

  /// Call after select_next_fiber, if it selected a thread in the block of the one that arrived.
  void begin_handoff_chain(HandoffChain chain);
  /// If true, advance_handoff_chain does all that the running thread's arrival at `target` needs.
  bool is_in_handoff_chain(HandoffChain::Target target) const {
    return device_.running_thread + 1 < chain_.end && target == chain_.target;
  }
  CodeSite get_chain_barrier_site() const { return chain_.barrier_site; }
  [[gnu::always_inline]] Fiber* advance_handoff_chain() {
    ringsim_thread_index = *++chain_.thread_index;
    Thread& next = *++device_.running_thread;
    if (!next.fiber) [[unlikely]]
      next.fiber = fibers_.acquire_fiber();
    return next.fiber;
  }
  /// Ends the running thread, and returns the fiber to resume.
  [[gnu::always_inline]] Fiber* exit_thread() {
    if (!is_in_handoff_chain(HandoffChain::kThreadExit) || device_.get_thread().needs_reset)
        [[unlikely]]
      return exit_thread_slow();
    fibers_.release_fiber(std::exchange(device_.get_thread().fiber, nullptr));
    return advance_handoff_chain();
  }

  // Called on the host's stack.
  void enter_host();
  /// Runs device threads until the host is woken. A hang report quotes `reason`.
  void block_host(std::string_view reason);
  void end_time_slice();
  /// Runs one step of a ready thread without consulting the scheduler.
  void run_single_step(Block& block, unsigned index);

  bool is_single_stepping() const { return is_single_stepping_; }
  bool has_ready_threads() const { return !ready_blocks_.empty(); }
  /// Counts every thread of each device block that has a ready thread.
  std::uint64_t get_runnable_thread_count() const { return runnable_thread_count_; }

 private:
  // In dispatcher.cpp.
  void flush_deferred_state_slow();
  void clear_ready_lanes(unsigned warp, std::uint32_t lanes) {
    Block& block = device_.get_block();
    if ((block.lanes[warp] &= ~lanes) == 0) block.warps &= ~(1U << warp);
  }
  void add_ready_block(Block& block);
  void remove_ready_block(Block& block);
  Fiber* reschedule();
  Fiber* begin_time_slice();
  Fiber* enter_block(Block& block, unsigned index);
  Fiber* enter_thread(unsigned index) {
    Block& block = device_.get_block();
    device_.running_index = index;
    device_.running_thread = &block.threads[index];
    ringsim_thread_index = block.thread_indices[index];
    return block.threads[index].fiber ? block.threads[index].fiber : start_thread();
  }
  template <class Call>
  auto call_scheduler(Call call);

  // In thread_lifecycle.cpp.
  [[noreturn]] static void run_thread();
  Fiber* start_thread();
  Fiber* exit_thread_slow();
  Fiber* remove_running_thread();
  void mark_lanes_exited(unsigned warp, std::uint32_t lanes);

  // In fast_paths.cpp.
  void begin_thread_batch();
  void end_thread_batch();
  std::uint32_t get_chain_lanes(const HandoffChain& chain, unsigned warp) const;
  void end_handoff_chain();
  template <class Function>
  void advance_running_index(unsigned count, Function on_lanes_passed);

  DeviceState& device_;
  bool has_deferred_state_;
  HandoffChain chain_;
  FiberPool& fibers_;
  Engine& engine_;
  std::vector<const ReadyBlock*> ready_blocks_;
  std::uint64_t runnable_thread_count_ = 0;
  std::uint64_t step_count_at_budget_reset_ = 0;
  ThreadId last_thread_ = kHost;
  bool is_yielding_ = false;
  bool needs_monitor_ = false;
  bool is_single_stepping_ = false;
  VolatileAccess deferred_access_;
};

}  // namespace ring::sim
