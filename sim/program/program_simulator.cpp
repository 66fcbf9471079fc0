// The simulator as a ProgramBackend.
#include "sim/abi/signals.hpp"
#include "sim/debug/debugger.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/program/host_memory.hpp"
#include "sim/program/operation_queue.hpp"
#include "sim/program/program_annotator.hpp"

namespace ring::sim {
namespace {

/// Simulated time passes at least this fast, so that a sleep ends while a kernel computes.
constexpr std::uint64_t kNsPerPeriodicCheck = 100'000;
/// The simulated time that running kernels get after the program's exit.
constexpr std::uint64_t kDrainTimeoutNs = 100'000'000;

class ProgramSimulator final : public ProgramBackend, ProgramHooks {
 public:
  ProgramSimulator(SimulatorOptions options, ProgramHost& host)
      : engine_(add_annotator(std::move(options))), threads_(engine_, host) {
    engine_.program = this;
    engine_.device.get_host_stack = [&host](CodeSite site) { return host.get_stack(site); };
    if (engine_.device.options.trap_on_finding)
      engine_.device.debugger = make_gdb_debugger(engine_.device);
    install_signal_handlers();
  }

  void begin_call(std::span<const std::byte> state, bool has_written) override {
    threads_.begin_call(state, has_written);
  }

  std::byte* allocate(MemoryKind kind, std::size_t bytes, CodeSite site) override {
    return memory_.allocate(kind, bytes, site);
  }
  void free(std::byte* address) override { free_allocation(engine_, address); }
  void set_heap_limit(std::size_t bytes) override { engine_.device.memory.heap_limit = bytes; }
  void register_memory(std::span<std::byte> memory, CodeSite site) override {
    memory_.register_memory(memory, site);
  }
  void unregister_memory(std::byte* address) override {
    engine_.device.memory.remove_region(address);
  }
  std::byte* load_variable(const std::shared_ptr<const KernelModule>& module,
                           const Variable& variable, bool is_managed) override {
    return memory_.load_variable(module, variable, is_managed);
  }
  std::span<const std::byte> get_allocation_range() const override {
    return {reinterpret_cast<const std::byte*>(address_map::base), address_map::size};
  }
  bool is_simulated_memory(const void* address) const override {
    return memory_.is_simulated_memory(address);
  }

  void check_access(const void* address, std::size_t bytes, bool is_write, CodeSite site) override {
    Region& region = begin_access(address, bytes, is_write, site);
    DeviceState& device = engine_.device;
    if (!device.options.checks) return;
    if (device.is_observed() &&
        device.options.observer->follows(device.get_thread_id(), device.counters.get_work())) {
      emit_event(engine_, {.kind = is_write ? Event::Kind::write : Event::Kind::read,
                           .site = site,
                           .address = address});
    }
    const RaceChecker::Accessor accessor{device.get_actor(), &device.host.log};
    if (is_write) {
      engine_.race_checker.write(accessor, region, region.get_offset(address), bytes, site);
    } else {
      engine_.race_checker.read(accessor, region, region.get_offset(address), bytes, site, false);
    }
  }
  void begin_volatile_access(void* address, unsigned bytes, bool is_write, CodeSite site) override {
    begin_access(address, bytes, is_write, site);
    if (!is_write) threads_.poll_word(address, bytes);
    sim::begin_volatile_access(engine_, address, bytes, is_write, site,
                               is_write ? Order::release : Order::acquire);
    if (is_write) threads_.record_change();
  }
  Word load(void* address, abi::Mode mode, CodeSite site) override {
    begin_access(address, mode.bytes, false, site);
    threads_.poll_word(address, mode.bytes);
    return execute_load(engine_, address, mode, site);
  }
  void store(void* address, Word value, abi::Mode mode, CodeSite site) override {
    begin_access(address, mode.bytes, true, site);
    execute_store(engine_, address, value, mode, site);
    threads_.record_change();
  }
  Word update(void* address, Word operand, abi::Mode mode, abi::Update update,
              CodeSite site) override {
    return modify_word(address, mode.bytes, site, [&] {
      return execute_update(engine_, address, operand, mode, update, site);
    });
  }
  Word compare_exchange(void* address, Word expected, Word desired, abi::Mode mode,
                        CodeSite site) override {
    return modify_word(address, mode.bytes, site, [&] {
      return execute_compare_exchange(engine_, address, expected, desired, mode, Order::acquire,
                                      site);
    });
  }
  void fence(Order order) override { execute_fence(engine_, order, Scope::system, 0); }

  std::optional<unsigned> create_thread() override { return threads_.create_thread(); }
  void begin_thread() override { install_signal_handlers(); }
  void end_thread(bool is_joinable) override { threads_.end_thread(is_joinable); }
  void retire_thread(unsigned index, bool is_joined) override {
    threads_.retire_thread(index, is_joined);
  }
  void take_step() override { engine_.dispatcher.take_step(); }
  void poll(const void* key, Word value) override { threads_.poll(key, value); }
  std::uint64_t get_change_count() const override { return threads_.get_change_count(); }
  void release(const void* key) override { threads_.release(key); }
  void acquire(const void* key) override { threads_.acquire(key); }
  bool wait(const void* key, std::string reason, std::uint64_t deadline_ns) override {
    return threads_.wait(key, std::move(reason), deadline_ns);
  }
  unsigned notify(const void* key, unsigned max_count) override {
    return threads_.notify(key, max_count);
  }
  std::uint64_t read_time_ns() override { return threads_.read_time_ns(); }
  std::uint64_t get_time_ns() const override { return threads_.get_time_ns(); }
  void sleep_until(std::uint64_t deadline_ns) override { threads_.sleep_until(deadline_ns); }

  OperationRef enqueue(OperationRequest request) override {
    return queue_.enqueue(std::move(request));
  }
  bool query(const OperationRef& operation) override {
    threads_.poll(operation.get(), operation->completion_time_ns.has_value());
    if (operation->completion_time_ns) queue_.acquire(*operation);
    return operation->completion_time_ns.has_value();
  }
  void wait_for(const OperationRef& operation, std::string reason) override {
    queue_.wait_for(*operation, std::move(reason), kNoDeadline);
  }
  std::optional<std::uint64_t> get_completion_time_ns(
      const OperationRef& operation) const override {
    return operation->completion_time_ns;
  }
  void run_host_function(const std::function<void(const HostFunction&)>& run) override {
    queue_.run_host_function(run);
  }

  void drain() override {
    threads_.stop_other_threads();
    queue_.wait_for(*queue_.enqueue({.depends_on_all = true}), {}, get_time_ns() + kDrainTimeoutNs);
  }
  Site make_site(Site::Operation operation, CodeSite site) override {
    return engine_.context.symbolizer.make_site(
        operation, engine_.context.get_epoch(engine_.device.get_thread_id()), site);
  }
  std::string take_output() override { return engine_.findings.take_output(); }
  RunRecord make_record() override { return engine_.findings.make_record(); }

 private:
  SimulatorOptions add_annotator(SimulatorOptions options) const {
    options.annotator = std::make_shared<ProgramAnnotator>(&engine_, &threads_, &queue_);
    return options;
  }

  Region& begin_access(const void* address, std::size_t bytes, bool is_write, CodeSite site) {
    queue_.record_host_access();
    return memory_.locate_for_host(address, bytes, is_write, site);
  }

  /// A read-modify-write that changes nothing is a poll.
  template <class Function>
  Word modify_word(void* address, unsigned bytes, CodeSite site, Function execute) {
    begin_access(address, bytes, true, site);
    threads_.poll_word(address, bytes);
    const Word old = execute();
    if (old != load_word(address, bytes)) threads_.record_change();
    return old;
  }

  void switch_to_selected_thread() override { threads_.switch_to_selected_thread(); }
  void on_grid_end(Grid& grid) override {
    queue_.record_grid_end(grid);
    has_ended_grids = true;
  }
  void complete_ended_grids() override {
    if (std::exchange(has_ended_grids, false)) queue_.complete_ended_grids();
  }
  void on_periodic_check(bool is_device_polling) override {
    if (is_device_polling && threads_.skip_to_next_deadline()) return;
    threads_.advance_time_to(get_time_ns() + kNsPerPeriodicCheck);
  }
  void wake_expired_threads() override { threads_.wake_expired_threads(); }
  bool skip_to_next_deadline() override { return threads_.skip_to_next_deadline(); }
  bool can_host_continue() override { return threads_.can_continue(); }

  Engine engine_;
  HostThreads threads_;
  OperationQueue queue_{engine_, threads_};
  HostMemory memory_{engine_};
};

}  // namespace
}  // namespace ring::sim

namespace ring {

std::unique_ptr<ProgramBackend> make_program_backend(SimulatorOptions options, ProgramHost& host) {
  return std::make_unique<sim::ProgramSimulator>(std::move(options), host);
}

unsigned compute_blocks_per_multiprocessor(const DeviceLimits& limits, std::uint64_t thread_count,
                                           std::size_t shared_bytes) {
  return sim::compute_occupancy(limits, thread_count, shared_bytes);
}

void preload_simulator() {
  constexpr std::size_t kFiberCount = 320;
  const sim::AddressRange first_range(1);  // reserves the address space
  sim::FiberPool& fibers = sim::FiberPool::get_pool(DeviceLimits().stack_bytes);
  while (fibers.get_free_count() < kFiberCount) fibers.add_fibers();
  const sim::Engine engine({});  // leaves its buffers for the next one
}

void preload_module(const std::shared_ptr<const KernelModule>& module) {
  sim::LoadedModule::get_or_load(module);
}

}  // namespace ring
