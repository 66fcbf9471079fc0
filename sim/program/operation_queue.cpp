#include "sim/program/operation_queue.hpp"

#include <cstring>
#include <format>
#include <limits>

#include "sim/diagnostics/waits.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/termination.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

/// A host loop that polls with copies never repeats its state, so it ends at this limit.
constexpr std::uint64_t kMaxOperationCount = 1'000'000;
/// Checking a deallocation as a write touches the shadow of every byte.
constexpr std::size_t kMaxCheckedDeallocationBytes = std::size_t{4} << 20;

void check_transfer_access(Engine& engine, const std::byte* address, std::size_t bytes,
                           bool is_write, CodeSite site) {
  // A copy may write constant memory, so a valid range is located as for a read.
  const Region* candidate = engine.device.memory.find_at_or_before(address);
  const bool is_valid = candidate && !candidate->is_freed && candidate->contains(address, bytes);
  Region* region = locate(engine, address, bytes, is_write && !is_valid, site);
  if (!region || !engine.device.options.checks) return;
  const RaceChecker::Accessor accessor{engine.device.get_actor(), &engine.device.get_block().log};
  if (is_write) {
    engine.race_checker.write(accessor, *region, region->get_offset(address), bytes, site);
  } else {
    engine.race_checker.read(accessor, *region, region->get_offset(address), bytes, site, false);
  }
}

void execute_transfer(Engine& engine, const Transfer& transfer, CodeSite site) {
  for (std::size_t slice = 0; slice < transfer.slice_count; ++slice) {
    for (std::size_t row = 0; row < transfer.row_count; ++row) {
      const auto access_row = [&](const Transfer::Side& side, bool is_write) {
        std::byte* address = side.address + slice * side.slice_pitch + row * side.row_pitch;
        if (!side.is_pageable)
          check_transfer_access(engine, address, transfer.row_bytes, is_write, site);
        return address;
      };
      if (transfer.source.address) {
        const std::byte* source = access_row(transfer.source, false);
        std::memmove(access_row(transfer.destination, true), source, transfer.row_bytes);
      } else {
        std::memset(access_row(transfer.destination, true), transfer.fill_value,
                    transfer.row_bytes);
      }
    }
  }
}

void execute_deallocation(Engine& engine, std::byte* address, CodeSite site) {
  const std::size_t bytes = engine.device.memory.find_at_or_before(address)->bytes;
  check_transfer_access(engine, address, std::min(bytes, kMaxCheckedDeallocationBytes), true, site);
  run_on_host_stack([&] { free_allocation(engine, address); });
}

/// The entry of a transfer's grid. Its argument points to the OperationRequest.
void run_transfer_thread(void* const* arguments) {
  Engine& engine = *Engine::active;
  engine.dispatcher.flush_deferred_state();
  const OperationRequest& request = **static_cast<const OperationRequest* const*>(arguments[0]);
  if (const auto* transfer = std::get_if<Transfer>(&request.action)) {
    execute_transfer(engine, *transfer, request.site);
  } else {
    execute_deallocation(engine, std::get<Deallocation>(request.action).address, request.site);
  }
  ringsim_end_thread();
}

Launch make_transfer_launch(const OperationRequest* request) {
  const auto pointer_bytes = std::as_bytes(std::span(&request, 1));
  return {.name = request->name, .arguments = {{pointer_bytes.begin(), pointer_bytes.end()}}};
}

}  // namespace

OperationQueue::OperationQueue(Engine& engine, HostThreads& threads)
    : engine_(engine), threads_(threads) {
  transfer_module_.kernels.push_back({.entry = run_transfer_thread});
}

OperationRef OperationQueue::enqueue(OperationRequest request) {
  if (last_serial_ == kMaxOperationCount) {
    engine_.findings.report([&] {
      return describe_waits(
          engine_.context, std::format("was not ruled out within the limit of {} stream operations",
                                       kMaxOperationCount));
    });
    stop_run(engine_, true);
  }
  auto operation = std::make_shared<Operation>();
  operation->serial = ++last_serial_;
  operation->is_kernel = std::holds_alternative<KernelLaunch>(request.action);
  operation->start_clock = threads_.take_snapshot();

  std::vector<OperationRef> dependencies = std::exchange(request.dependencies, {});
  if (request.depends_on_all)
    for (const auto& [serial, sink] : sinks_) dependencies.push_back(sink);
  if (OperationRef primary = std::exchange(request.programmatic_dependency, nullptr)) {
    if (primary->is_kernel) operation->primary = primary.get();
    dependencies.push_back(std::move(primary));
  }
  operation->request = std::move(request);
  for (const OperationRef& dependency : dependencies)
    if (dependency) add_dependency(*operation, *dependency);

  if (!sinks_.empty() || operation->primary) last_concurrent_serial_ = operation->serial;
  sinks_.emplace(operation->serial, operation);
  incomplete_.emplace(operation->serial, operation);
  if (operation->pending_count == 0) ready_.push_back(operation.get());
  ++engine_.device.counters.progress_event_count;
  threads_.record_change();
  start_ready_operations();
  return operation;
}

void OperationQueue::add_dependency(Operation& operation, Operation& dependency) {
  sinks_.erase(dependency.serial);
  if (dependency.completion_time_ns) return inherit_clocks(operation, dependency);
  dependency.successors.push_back(&operation);
  ++operation.pending_count;
}

void OperationQueue::inherit_clocks(Operation& operation, const Operation& dependency) const {
  if (dependency.end_time <= engine_.model.causality.get_global_watermark()) return;
  if (&dependency != operation.primary) return operation.start_clock.join(dependency.end_clock);
  operation.start_clock.join(dependency.start_clock);
  operation.primary_clock = dependency.end_clock;
}

void OperationQueue::start_ready_operations() {
  for (; !ready_.empty(); ready_.pop_front()) {
    Operation& operation = *ready_.front();
    if (std::holds_alternative<std::monostate>(operation.request.action)) {
      complete_operation(operation, {});
    } else if (std::holds_alternative<HostFunction>(operation.request.action)) {
      operation.has_started = true;
      ready_host_functions_.push_back(&operation);
      threads_.notify(&ready_host_functions_, ProgramBackend::kMaxThreadCount);
    } else if (!try_start_grid(operation)) {
      waiting_for_capacity_.push_back(&operation);
    }
  }
  advance_watermark();
}

/// Returns false if a cooperative launch does not fit beside the running grids.
bool OperationQueue::try_start_grid(Operation& operation) {
  const Residency& residency = engine_.device.residency;
  Grid grid;
  if (const auto* kernel = std::get_if<KernelLaunch>(&operation.request.action)) {
    LoadedModule& module = LoadedModule::get_or_load(kernel->module);
    engine_.device.memory.add_module(module);
    try {
      grid = residency.make_grid(kernel->launch, module);
    } catch (const Error&) {
      if (kernel->launch.shape.cooperative && !residency.get_blocks().empty()) return false;
      throw;
    }
  } else {
    grid = residency.make_grid(make_transfer_launch(&operation.request), transfer_module_);
    grid.capacity = std::numeric_limits<std::uint64_t>::max();  // it needs no multiprocessor
  }
  Causality& causality = engine_.model.causality;
  grid.clocks = causality.add_grid(grid.block_count, grid.thread_indices.size());
  if (grid.clocks) grid.clocks->clock = operation.start_clock;
  grid.host_site = operation.request.site;
  grid.primary_clock = operation.primary_clock;
  operation.has_started = true;
  operation.start_time = causality.get_time();
  running_.emplace(&engine_.block_dispatcher.start_grid(std::move(grid)), &operation);
  return true;
}

void OperationQueue::complete_ended_grids() {
  for (Grid* grid : std::exchange(ended_grids_, {})) {
    Operation& operation = *running_.extract(grid).mapped();
    grid->primary_clock = {};
    BlockDispatcher::release_grid_storage(*grid);
    complete_operation(operation, engine_.model.causality.end_grid(*grid->clocks));
  }
  ready_.prepend_range(std::exchange(waiting_for_capacity_, {}));
  start_ready_operations();
}

/// `clock` covers the operation's own accesses.
void OperationQueue::complete_operation(Operation& operation, const VectorClock& clock) {
  operation.end_clock = operation.start_clock;
  operation.end_clock.join(operation.primary_clock);
  operation.end_clock.join(clock);
  operation.end_time = engine_.model.causality.get_time();
  operation.completion_time_ns = threads_.get_time_ns();
  operation.request.action = std::monostate{};
  for (Operation* successor : std::exchange(operation.successors, {})) {
    inherit_clocks(*successor, operation);
    if (--successor->pending_count == 0) ready_.push_back(successor);
  }
  threads_.notify(&operation, ProgramBackend::kMaxThreadCount);
  threads_.record_change();
  incomplete_.erase(auto(operation.serial));
}

/// If the only host thread waits for a sequence of operations, and has accessed no memory since it
/// enqueued the running one, then all that precedes that one precedes every future access. The
/// checkers' fast paths need this fact.
void OperationQueue::advance_watermark() {
  if (running_.size() != 1 || !threads_.is_single_threaded()) return;
  const Operation& operation = *running_.begin()->second;
  if (operation.serial > std::max(last_concurrent_serial_, serial_at_host_access_) &&
      operation.serial <= awaited_serial_)
    engine_.model.causality.raise_global_watermark(operation.start_time);
}

void OperationQueue::acquire(const Operation& operation) {
  RINGSIM_ASSERT(operation.completion_time_ns.has_value());
  Causality& causality = engine_.model.causality;
  if (threads_.is_single_threaded() && sinks_.size() == 1 && sinks_.contains(operation.serial)) {
    causality.raise_global_watermark(causality.get_time());
    engine_.device.get_thread().clocks.clock = {};
    sinks_.clear();
  } else if (operation.end_time > causality.get_global_watermark()) {
    Causality::acquire_clock(engine_.device.get_actor(), operation.end_clock);
  }
}

void OperationQueue::wait_for(const Operation& operation, std::string reason,
                              std::uint64_t deadline_ns) {
  if (!operation.completion_time_ns) {
    if (engine_.device.is_observed()) emit_event(engine_, {Event::Kind::join});
    awaited_serial_ = operation.serial;
    advance_watermark();
    threads_.wait(&operation, std::move(reason), deadline_ns);
    awaited_serial_ = 0;
  }
  if (operation.completion_time_ns) acquire(operation);
}

void OperationQueue::run_host_function(const std::function<void(const HostFunction&)>& run) {
  while (ready_host_functions_.empty())
    threads_.wait(&ready_host_functions_, {}, ProgramBackend::kNoDeadline);
  Operation& operation = *ready_host_functions_.front();
  ready_host_functions_.pop_front();
  Causality::acquire_clock(engine_.device.get_actor(), operation.start_clock);
  run(std::get<HostFunction>(operation.request.action));
  complete_operation(operation, threads_.take_snapshot());
  start_ready_operations();
}

}  // namespace ring::sim
