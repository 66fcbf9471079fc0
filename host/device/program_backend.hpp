// The simulated device as a whole CUDA program uses it: several host threads, and operations that
// only their dependencies order. host/runtime implements the CUDA runtime API on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <ringsim/dialect/abi.hpp>
#include <ringsim/host/identifiers.hpp>

#include "host/device/backend.hpp"
#include "host/device/kernel_module.hpp"

namespace ring {

namespace sim {
struct Operation;
}
using OperationRef = std::shared_ptr<sim::Operation>;

struct KernelLaunch {
  std::shared_ptr<const KernelModule> module;
  Launch launch;
};

/// A copy, or a memset if `source.address` is null.
struct Transfer {
  struct Side {
    std::byte* address = nullptr;
    std::size_t row_pitch = 0, slice_pitch = 0;
    bool is_pageable = false;  // such memory is not checked
  };

  Side destination, source;
  std::size_t row_bytes = 0, row_count = 1, slice_count = 1;
  int fill_value = 0;
  std::vector<std::byte> staging_buffer;  // owns a pageable source
};

struct Deallocation {
  std::byte* address = nullptr;
};

using HostFunction = std::function<void()>;

/// An operation starts after its dependencies, and after all that the calling thread has done.
struct OperationRequest {
  /// std::monostate is a marker, which completes with its dependencies.
  std::variant<std::monostate, KernelLaunch, Transfer, Deallocation, HostFunction> action;
  std::vector<OperationRef> dependencies;  // null entries are ignored
  /// A dependency. If it is a kernel, only `griddepcontrol.wait` orders its accesses.
  OperationRef programmatic_dependency;
  bool depends_on_all = false;  // on every earlier operation
  std::string name;             // in reports
  sim::CodeSite site = 0;
};

/// The services of the process that runs the program.
class ProgramHost {
 public:
  /// Lets the system thread of host thread `index` continue.
  virtual void resume_thread(unsigned index) = 0;
  /// Blocks the calling system thread until it is resumed.
  virtual void suspend_thread() = 0;
  /// Identifies the call stack of the calling system thread.
  virtual sim::CodeSite capture_site() = 0;
  virtual std::vector<StackFrame> get_stack(sim::CodeSite site) = 0;

 protected:
  ~ProgramHost() = default;
};

/// Only one system thread calls it at a time. Other threads may run during any call that is a step.
/// A call during which the run ends throws Failure, and the process must then exit.
class ProgramBackend {
 public:
  static constexpr unsigned kMaxThreadCount = sim::kWarpSize;
  static constexpr std::uint64_t kNoDeadline = std::numeric_limits<std::uint64_t>::max();

  enum class MemoryKind { device, pinned, managed };

  virtual ~ProgramBackend() = default;

  /// Starts every entry from the program. `state` holds the thread's registers and frames, and
  /// `has_written` says whether it has written any other memory since its last entry.
  virtual void begin_call(std::span<const std::byte> state, bool has_written) = 0;

  // Memory.
  /// Returns null if the device has too little address space.
  virtual std::byte* allocate(MemoryKind kind, std::size_t bytes, sim::CodeSite site) = 0;
  virtual void free(std::byte* address) = 0;
  /// Of malloc() in device code.
  virtual void set_heap_limit(std::size_t bytes) = 0;
  virtual void register_memory(std::span<std::byte> memory, sim::CodeSite site) = 0;
  virtual void unregister_memory(std::byte* address) = 0;
  /// The address of one of the variables of `module`.
  virtual std::byte* load_variable(const std::shared_ptr<const KernelModule>& module,
                                   const Variable& variable, bool is_managed) = 0;
  /// The range that holds every allocation, but no variable or registered memory.
  virtual std::span<const std::byte> get_allocation_range() const = 0;
  virtual bool is_simulated_memory(const void* address) const = 0;

  // The host's accesses to simulated memory. All but the first are steps.
  virtual void check_access(const void* address, std::size_t bytes, bool is_write,
                            sim::CodeSite site) = 0;
  /// The caller then makes the access itself.
  virtual void begin_volatile_access(void* address, unsigned bytes, bool is_write,
                                     sim::CodeSite site) = 0;
  virtual abi::Word load(void* address, abi::Mode mode, sim::CodeSite site) = 0;
  virtual void store(void* address, abi::Word value, abi::Mode mode, sim::CodeSite site) = 0;
  virtual abi::Word update(void* address, abi::Word operand, abi::Mode mode, abi::Update update,
                           sim::CodeSite site) = 0;
  virtual abi::Word compare_exchange(void* address, abi::Word expected, abi::Word desired,
                                     abi::Mode mode, sim::CodeSite site) = 0;
  virtual void fence(abi::Order order) = 0;

  // Host threads. Thread 0 runs main().
  /// Returns the index of a new thread, or nothing if kMaxThreadCount are in use. Its system thread
  /// must be suspended, and call begin_thread() once it is resumed.
  virtual std::optional<unsigned> create_thread() = 0;
  virtual void begin_thread() = 0;
  /// The system thread's last call. Unless `is_joinable`, it also retires the thread.
  virtual void end_thread(bool is_joinable) = 0;
  /// Makes the index of a thread that has ended available again.
  virtual void retire_thread(unsigned index, bool is_joined) = 0;
  virtual void take_step() = 0;
  /// A step that observes `value` in the object at `key`. A loop of polls that can never observe
  /// anything else is a wait.
  virtual void poll(const void* key, abi::Word value) = 0;
  /// Increases whenever a host thread or an operation has changed what other threads can observe.
  virtual std::uint64_t get_change_count() const = 0;
  /// Orders all that the thread has done before each later acquire() of `key`.
  virtual void release(const void* key) = 0;
  virtual void acquire(const void* key) = 0;
  /// Blocks until notify() selects the thread. Returns false if `deadline_ns` passes first. A hang
  /// report continues "The host waits " with `reason`, and omits the thread if that is empty.
  virtual bool wait(const void* key, std::string reason, std::uint64_t deadline_ns) = 0;
  /// Wakes at most `max_count` of the threads that wait on `key`, and returns their number.
  virtual unsigned notify(const void* key, unsigned max_count) = 0;
  /// Simulated time. Reading it is a step that advances it.
  virtual std::uint64_t read_time_ns() = 0;
  virtual std::uint64_t get_time_ns() const = 0;
  virtual void sleep_until(std::uint64_t deadline_ns) = 0;

  // Operations.
  virtual OperationRef enqueue(OperationRequest request) = 0;
  /// A poll. If `operation` is complete, orders it before the thread's next access.
  virtual bool query(const OperationRef& operation) = 0;
  virtual void wait_for(const OperationRef& operation, std::string reason) = 0;
  /// Empty if `operation` is not complete.
  virtual std::optional<std::uint64_t> get_completion_time_ns(
      const OperationRef& operation) const = 0;
  /// Waits until a HostFunction is ready, calls `run` with it, and completes its operation.
  virtual void run_host_function(const std::function<void(const HostFunction&)>& run) = 0;

  // The end of the run.
  /// Stops the other host threads, and lets the device finish what needs no more input.
  virtual void drain() = 0;
  /// A site of the calling thread.
  virtual Site make_site(Site::Operation operation, sim::CodeSite site) = 0;
  /// Removes and returns the printf output of device code.
  virtual std::string take_output() = 0;
  virtual RunRecord make_record() = 0;
};

std::unique_ptr<ProgramBackend> make_program_backend(SimulatorOptions options, ProgramHost& host);

/// The occupancy of blocks with `thread_count` threads and `shared_bytes` of shared memory.
unsigned compute_blocks_per_multiprocessor(const DeviceLimits& limits, std::uint64_t thread_count,
                                           std::size_t shared_bytes);

// These move work from each forked process to its parent.
void preload_simulator();
void preload_module(const std::shared_ptr<const KernelModule>& module);

}  // namespace ring
