// The simulator as a Backend. The host's calls execute as the device's host thread.
#include <cstring>
#include <format>
#include <mutex>

#include "host/device/backend.hpp"
#include "host/device/kernel_module.hpp"
#include "sim/abi/signals.hpp"
#include "sim/debug/debugger.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

std::byte* to_pointer(Address address) { return reinterpret_cast<std::byte*>(address); }

/// Simulated devices share the process's fibers and address space, so their calls are serialized.
std::mutex simulator_mutex;

class Simulator final : public Backend {
 public:
  explicit Simulator(const SimulatorOptions& options) {
    const std::scoped_lock lock(simulator_mutex);
    engine_.emplace(options);
    if (options.trap_on_finding) engine_->device.debugger = make_gdb_debugger(engine_->device);
  }
  ~Simulator() override {
    const std::scoped_lock lock(simulator_mutex);
    engine_.reset();
  }

  Address allocate(const Allocation& allocation) override {
    const auto lock = begin_call();
    const auto kind = allocation.memory_kind == Allocation::MemoryKind::mapped
                          ? Region::Kind::mapped
                          : Region::Kind::global;
    auto label = std::make_shared<const RegionLabel>(
        RegionLabel{allocation.name, allocation.element, allocation.is_array});
    const Region& region =
        engine_->device.memory.allocate(allocation.bytes, kind, allocation.zeroed, std::move(label),
                                        engine_->model.causality.get_time());
    return reinterpret_cast<Address>(region.begin);
  }

  void free(Address address) override {
    const std::scoped_lock lock(simulator_mutex);
    if (!free_allocation(*engine_, to_pointer(address)))
      throw Error(
          std::format("free: address {:#x} is not the start of a live allocation", address));
  }

  void write(Address address, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    const auto lock = begin_call();
    Region& region = get_region(address, bytes.size());
    // A copy of one aligned word is how a host thread signals a kernel that another has launched.
    if (const auto size = static_cast<unsigned>(bytes.size());
        (bytes.size() == 4 || bytes.size() == 8) && address % size == 0 &&
        region.kind == Region::Kind::global && engine_->block_dispatcher.has_polled_grids()) {
      execute_store(*engine_, to_pointer(address), load_word(bytes.data(), size),
                    make_mode(size, Order::relaxed, {}), 0);
      return end_call();
    }
    const bool is_idle = engine_->model.causality.is_device_idle();
    if (is_idle && bytes.size() == region.bytes) {
      region.is_initialized = true;
    } else if (engine_->device.options.checks && !(is_idle && region.is_initialized)) {
      engine_->race_checker.write(get_host_accessor(), prepare_shadow(region),
                                  region.get_offset(to_pointer(address)), bytes.size(), 0);
    }
    std::memcpy(to_pointer(address), bytes.data(), bytes.size());
    end_call();
  }

  void read(Address address, std::span<std::byte> bytes) override {
    if (bytes.empty()) return;
    const auto lock = begin_call();
    Region& region = get_region(address, bytes.size());
    if (engine_->device.options.checks && !engine_->model.causality.is_device_idle())
      engine_->race_checker.read(get_host_accessor(), prepare_shadow(region),
                                 region.get_offset(to_pointer(address)), bytes.size(), 0, false);
    std::memcpy(bytes.data(), to_pointer(address), bytes.size());
    end_call();
  }

  std::uint64_t load(Address address, unsigned bytes, Order order) override {
    const auto lock = begin_call();
    const Word value = execute_load(*engine_, to_pointer(address),
                                    make_mode(bytes, order, sim::Order::acquire), 0);
    end_call();
    return value;
  }

  void store(Address address, unsigned bytes, std::uint64_t value, Order order) override {
    const auto lock = begin_call();
    execute_store(*engine_, to_pointer(address), value,
                  make_mode(bytes, order, sim::Order::release), 0);
    end_call();
  }

  void await(std::span<const Watch> watches, std::string_view what) override {
    const auto lock = begin_call();
    words_.clear();
    for (const Watch& watch : watches)
      words_.push_back({to_pointer(watch.address), watch.bytes, watch.seen});
    if (std::ranges::all_of(words_, &PolledWord::is_unchanged) &&
        !engine_->block_dispatcher.has_polled_grid_ended()) {
      engine_->parking_lot.add_waiter(words_);
      engine_->dispatcher.block_host(what);
    }
    // By the fairness rule, the host's next reads of these words must not be stale.
    StoreHistory& history = engine_->model.history;
    for (const Watch& watch : watches) {
      const StrongAccess access{engine_->device.get_actor(),
                                &get_region(watch.address, watch.bytes), to_pointer(watch.address),
                                make_mode(watch.bytes, Order::relaxed, {})};
      if (Write* latest = history.find_latest(access, load_word(access.address, watch.bytes)))
        history.record_reader(access.actor, *latest);
    }
    engine_->device.get_thread().poll.restart_detection();
    end_call();
  }

  void load_program(const std::shared_ptr<const Program>& program) override {
    const auto lock = begin_call();
    load_module(*program);
  }

  LaunchId launch(const Launch& launch) override {
    const auto lock = begin_call();
    LoadedModule& module = load_module(*launch.program);
    install_signal_handlers();
    engine_->block_dispatcher.launch_grid(launch, module);
    return engine_->device.residency.get_grids().size() - 1;
  }

  void join(LaunchId launch) override {
    const auto lock = begin_call();
    engine_->block_dispatcher.join_grid(engine_->device.residency.get_grids().at(launch));
    end_call();
  }

  bool is_running(LaunchId launch) override {
    const auto lock = begin_call();
    const bool result =
        engine_->block_dispatcher.poll_grid(engine_->device.residency.get_grids().at(launch));
    end_call();
    return result;
  }

  std::uint64_t nanoseconds() override {
    engine_->device.depends_on_schedule = true;
    return engine_->device.timer.get_time_ns(engine_->device.counters.get_step_count());
  }

  unsigned choose(unsigned count) override {
    const auto lock = begin_call();
    return engine_->dispatcher.choose_option(ChoicePoint::Kind::host, count);
  }

  RunRecord record() override {
    const std::scoped_lock lock(simulator_mutex);
    RunRecord record = engine_->findings.make_record();
    const DeviceState& device = engine_->device;
    record.is_schedule_independent = device.options.checks && !device.depends_on_schedule &&
                                     engine_->model.history.get_next_serial() == 1 &&
                                     record.findings.empty() && record.undefined_shuffles.empty();
    return record;
  }

 private:
  static abi::Mode make_mode(unsigned bytes, Order order, sim::Order if_ordered) {
    return {static_cast<unsigned char>(bytes),
            order == Order::ordered ? if_ordered : sim::Order::relaxed, Scope::system};
  }

  std::unique_lock<std::mutex> begin_call() {
    std::unique_lock lock(simulator_mutex);
    if (engine_->error) std::rethrow_exception(engine_->error);
    activate_engine(*engine_);
    ++engine_->device.counters.progress_event_count;
    return lock;
  }

  void end_call() {
    if (engine_->findings.has_findings() && !engine_->device.options.keep_going)
      stop_after_root_cause_search(*engine_);
  }

  RaceChecker::Accessor get_host_accessor() {
    Block& host = engine_->device.host;
    return {host.get_actor(0), &host.log};
  }

  static Region& get_region(Address address, std::size_t bytes) {
    Region* region = address_map::find_region_on_page(to_pointer(address));
    if (!region || region->is_freed || !region->contains(to_pointer(address), bytes))
      throw Error(std::format(
          "the host's copy of {} bytes at {:#x} is not within a live allocation", bytes, address));
    return *region;
  }

  Region& prepare_shadow(Region& region) {
    return region.shadowed_byte_count != 0 ? region : *locate(*engine_, region.begin, 1, true, 0);
  }

  LoadedModule& load_module(const Program& program) {
    const SimulatorOptions& options = engine_->device.options;
    const auto& compiled = get_kernel_module(program, options.checks);
    const bool zeroes_locals = options.uninitialized_byte && !compiled->get_filled_locals().empty();
    LoadedModule& module =
        LoadedModule::get_or_load(zeroes_locals ? get_zero_filled_module(program) : compiled);
    engine_->device.memory.add_module(module);
    return module;
  }

  std::optional<Engine> engine_;
  std::vector<PolledWord> words_;
};

}  // namespace
}  // namespace ring::sim

std::unique_ptr<ring::Backend> ring::make_simulator_backend(const SimulatorOptions& options) {
  return std::make_unique<sim::Simulator>(options);
}
