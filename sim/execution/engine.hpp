// The components of one simulated device, wired together.
#pragma once

#include <exception>
#include <memory>

#include <ringsim/host/observer.hpp>
#include "sim/checkers/race_checker.hpp"
#include "sim/checkers/result_checker.hpp"
#include "sim/checkers/stack_checker.hpp"
#include "sim/checkers/subscript_checker.hpp"
#include "sim/diagnostics/context.hpp"
#include "sim/diagnostics/finding_sink.hpp"
#include "sim/execution/block_dispatcher.hpp"
#include "sim/execution/dispatcher.hpp"
#include "sim/execution/polling.hpp"
#include "sim/execution/program_hooks.hpp"
#include "sim/execution/progress_monitor.hpp"
#include "sim/scheduling/random_generator.hpp"

namespace ring::sim {

struct Engine {
  /// The engine whose threads may be running. Calls from device code find it here.
  [[gnu::visibility("hidden")]] static inline Engine* active = nullptr;

  explicit Engine(SimulatorOptions options);
  Engine(const Engine&) = delete;
  ~Engine();

  DeviceState device;
  const std::shared_ptr<Scheduler> scheduler;
  MemoryModel model{scheduler->may_reorder_writes()};
  const DiagnosticContext context{device, model};
  FindingSink findings{context};
  RaceChecker race_checker{model.causality, findings};
  StackChecker stack_checker;
  SubscriptChecker subscript_checker{device};
  Dispatcher dispatcher{*this};
  BlockDispatcher block_dispatcher{*this};
  ParkingLot parking_lot{device, dispatcher};
  ProgressMonitor progress_monitor{*this};
  SplitMix64 undefined_value_rng{~device.options.seed};
  ResultChecker result_checker;
  /// The exception that ended the run. Every later host call rethrows it.
  std::exception_ptr error;
  ProgramHooks* program = nullptr;  // null unless it runs a whole program
};

/// Makes `engine` the active one, with the host as its running thread.
void activate_engine(Engine& engine);
/// Sends an event of the running thread to the observer. Requires device.is_observed().
void emit_event(Engine& engine, Event event);
/// The simulated time in nanoseconds, as the running thread reads it.
std::uint64_t read_clock(Engine& engine);
/// Returns false if `address` is not the start of a live allocation.
bool free_allocation(Engine& engine, const void* address);

}  // namespace ring::sim
