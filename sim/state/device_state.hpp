// The state of one simulated device: its memory, its threads, and which of them is running.
// execution/ changes it. Checkers, diagnostics and the debugger only read it.
#pragma once

#include <memory>
#include <string_view>

#include <ringsim/host/simulator.hpp>

#include "sim/state/counters.hpp"
#include "sim/state/device_memory.hpp"
#include "sim/state/device_timer.hpp"
#include "sim/state/residency.hpp"

namespace ring::sim {

/// Receives the events of a run with `trap_on_finding`. Implemented in debug/.
class Debugger {
 public:
  virtual ~Debugger() = default;
  /// Called on the host's stack, before raise_trap.
  virtual void on_finding(const Finding& finding) = 0;
  /// Called on the stack of the thread that caused the finding.
  virtual void raise_trap() = 0;
  virtual void on_block_switch(const Block& block) = 0;
};

struct DeviceState {
  explicit DeviceState(SimulatorOptions simulator_options)
      : counters{AccessBudget(simulator_options.observer != nullptr)},
        options(std::move(simulator_options)) {}

  // The running thread. Call Dispatcher::flush_deferred_state before using its index or record.
  Block& get_block() const { return *running_block; }
  Warp& get_warp() const { return running_block->warp_records[running_index / kWarpSize]; }
  Thread& get_thread() const { return *running_thread; }
  Actor get_actor() const { return running_block->get_actor(running_index); }
  /// Valid without a flush.
  ThreadId get_thread_id() const {
    return running_block->first + ringsim_thread_index.row + ringsim_thread_index.x;
  }
  bool is_device_thread_running() const { return running_block && running_block->grid; }
  bool is_host_running() const { return running_block == &host; }
  bool is_observed() const { return options.observer != nullptr; }

  // Every access or switch reads these, so they come first.
  Block* running_block = nullptr;  // null between a block's end and the next time slice
  Thread* running_thread = nullptr;
  unsigned running_index = 0;
  Counters counters;

  const SimulatorOptions options;
  DeviceMemory memory{options.uninitialized_byte};
  Residency residency{options.limits};
  Block host;  // a block of one thread
  DeviceTimer timer;
  /// Something other than a strong write may have made the result depend on the schedule.
  bool depends_on_schedule = false;
  PtxDeviceState ptx;
  std::string_view host_wait_reason;  // empty unless the host is blocked
  /// Set only in a whole program.
  std::function<std::vector<StackFrame>(CodeSite)> get_host_stack;
  std::unique_ptr<Debugger> debugger;  // null without options.trap_on_finding
};

}  // namespace ring::sim
