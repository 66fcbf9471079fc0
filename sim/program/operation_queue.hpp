// The launches, copies and markers of a whole program, each of which starts when its dependencies
// are complete. A copy runs as a grid of one thread, so the scheduler chooses when it takes effect.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "sim/program/host_threads.hpp"

namespace ring::sim {

struct Operation {
  OperationRequest request;
  std::uint64_t serial = 0;    // counts from 1
  unsigned pending_count = 0;  // of dependencies that are not complete
  std::vector<Operation*> successors;
  const Operation* primary = nullptr;  // its programmatic dependency, if that is a kernel
  bool is_kernel = false;
  bool has_started = false;
  std::optional<std::uint64_t> completion_time_ns;
  LogicalTime start_time = 0, end_time = 0;
  VectorClock start_clock;    // what happens before its first access
  VectorClock primary_clock;  // what `griddepcontrol.wait` adds to that
  VectorClock end_clock;
};

class OperationQueue {
 public:
  OperationQueue(Engine& engine, HostThreads& threads);

  OperationRef enqueue(OperationRequest request);
  /// Orders a complete operation before the running host thread's next access.
  void acquire(const Operation& operation);
  void wait_for(const Operation& operation, std::string reason, std::uint64_t deadline_ns);
  void run_host_function(const std::function<void(const HostFunction&)>& run);
  void record_host_access() { serial_at_host_access_ = last_serial_; }

  void record_grid_end(Grid& grid) { ended_grids_.push_back(&grid); }
  void complete_ended_grids();

  /// By serial.
  const std::map<std::uint64_t, OperationRef>& get_incomplete() const { return incomplete_; }

 private:
  void add_dependency(Operation& operation, Operation& dependency);
  void inherit_clocks(Operation& operation, const Operation& dependency) const;
  void start_ready_operations();
  bool try_start_grid(Operation& operation);
  void complete_operation(Operation& operation, const VectorClock& clock);
  void advance_watermark();

  Engine& engine_;
  HostThreads& threads_;
  LoadedModule transfer_module_;
  std::uint64_t last_serial_ = 0;
  std::map<std::uint64_t, OperationRef> incomplete_;
  /// The operations on which no other depends, unless they precede all future accesses.
  std::map<std::uint64_t, OperationRef> sinks_;
  std::deque<Operation*> ready_;
  std::vector<Operation*> waiting_for_capacity_;
  std::deque<Operation*> ready_host_functions_;
  std::map<const Grid*, Operation*> running_;
  std::vector<Grid*> ended_grids_;

  // For advance_watermark().
  std::uint64_t last_concurrent_serial_ = 0;  // of the last that did not follow all earlier ones
  std::uint64_t serial_at_host_access_ = 0;
  std::uint64_t awaited_serial_ = 0;
};

}  // namespace ring::sim
