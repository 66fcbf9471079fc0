#include "sim/execution/engine.hpp"

namespace ring::sim {

Engine::Engine(SimulatorOptions options)
    : device(std::move(options)),
      scheduler(device.options.scheduler ? device.options.scheduler
                                         : make_default_scheduler(device.options.seed)) {
  static constexpr abi::Index kOrigin{};
  Block& host = device.host;
  host.reset_threads(1);
  host.thread_indices = &kOrigin;
  host.threads[0].fiber = &Fiber::host;
  Causality::begin_block(host.clocks, model.causality.get_host_grid(), 0, 1);
  model.causality.set_host(host.get_actor(0));
  dispatcher.wake_thread(host, 0);
}

Engine::~Engine() {
  if (active == this) active = nullptr;
}

void activate_engine(Engine& engine) {
  if (Engine::active == &engine) return;
  if (Engine::active) Engine::active->device.memory.save_module_data();
  engine.device.memory.restore_module_data();
  Engine::active = &engine;
  engine.dispatcher.enter_host();
}

void emit_event(Engine& engine, Event event) {
  if (engine.findings.is_searching_root_cause()) return;
  const DeviceState& device = engine.device;
  event.thread = device.get_actor().id;
  event.step = device.counters.get_step_count();
  event.work = device.counters.get_work();
  event.time = engine.model.causality.get_time();
  run_on_host_stack([&] { device.options.observer->on_event(event, engine.context.symbolizer); });
}

std::uint64_t read_clock(Engine& engine) {
  DeviceState& device = engine.device;
  Thread& thread = device.get_thread();
  const std::uint64_t progress =
      device.counters.progress_event_count + device.counters.value_change_count;
  if (std::exchange(thread.progress_at_clock_read, progress) != progress)
    thread.clock_read_count = 0;
  device.depends_on_schedule = thread.needs_reset = thread.poll.has_read_clock = true;
  const std::uint64_t time_ns = device.timer.read_time_ns(device.counters.get_step_count(),
                                                          progress, ++thread.clock_read_count);
  if (engine.program) engine.program->wake_expired_threads();
  return time_ns;
}

bool free_allocation(Engine& engine, const void* address) {
  // A read log must not outlive the regions that it points into.
  engine.race_checker.flush(engine.device.host.log);
  for (const auto& block : engine.device.residency.get_blocks())
    engine.race_checker.flush(block->log);
  return engine.device.memory.free(address);
}

}  // namespace ring::sim
