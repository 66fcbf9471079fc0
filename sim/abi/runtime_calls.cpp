// The functions of dialect/abi.hpp for time, the heap, output, assertions and address spaces.
#include <cstdarg>
#include <cstdio>

#include "sim/abi/device_call.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {

extern "C" {

void ringsim_sleep(unsigned nanoseconds) {
  run_device_call([&](Engine& engine, CodeSite site) {
    constexpr unsigned kMaxSleepNs = 1'000'000;  // the limit of PTX's nanosleep
    DeviceState& device = engine.device;
    const std::uint64_t deadline = device.timer.get_time_ns(device.counters.get_step_count()) +
                                   std::min(nanoseconds, kMaxSleepNs);
    Thread& thread = device.get_thread();
    thread.needs_reset = true;
    if (thread.poll.repeat_count == 0) thread.site = site;
    if (device.is_observed())
      emit_event(engine, {.kind = Event::Kind::sleep, .site = site, .value = nanoseconds});
    engine.dispatcher.yield();
    device.timer.advance_to(deadline, device.counters.get_step_count());
    return 0;
  });
}

Word ringsim_clock() { return read_clock(enter_simulator()); }

bool ringsim_is_cooperative() {
  return enter_simulator().device.get_block().grid->launch.shape.cooperative;
}

abi::Space ringsim_space_of(const volatile void* address) {
  const DeviceState& device = enter_simulator().device;
  const Block& block = device.get_block();
  const auto* byte = static_cast<const std::byte*>(const_cast<const void*>(address));
  if (Fiber::running->stack_contains(byte)) return abi::Space::local;
  if (block.shared && block.shared->contains(byte)) return abi::Space::shared;
  const Region* const region = device.memory.find_at_or_before(byte);
  const bool is_constant =
      region != nullptr && region->kind == Region::Kind::constant && region->contains(byte, 1);
  return is_constant ? abi::Space::constant : abi::Space::global;
}

void* ringsim_allocate(unsigned long bytes) {
  Engine& engine = enter_simulator();
  engine.device.depends_on_schedule = true;
  DeviceMemory& memory = engine.device.memory;
  if (bytes > memory.heap_limit || bytes + memory.get_heap_bytes() > memory.heap_limit)
    return nullptr;
  static const auto label =
      std::make_shared<const RegionLabel>(RegionLabel{.name = "a heap block", .is_array = false});
  void* address = nullptr;
  run_on_host_stack([&] {
    const LogicalTime now = engine.model.causality.get_time();
    address = memory.allocate(bytes, Region::Kind::heap, false, label, now).begin;
  });
  return address;
}

void ringsim_free(void* address) {
  if (!address) return;
  Engine& engine = enter_simulator();
  DeviceState& device = engine.device;
  const CodeSite site = capture_site(engine);
  const Region* region = device.memory.find_at_or_before(address);
  if (!region || region->begin != address || region->kind != Region::Kind::heap || region->is_freed)
    fail_run(engine, [&] { return describe_invalid_free(engine.context, address, site); });
  // For race detection, a free is a write to the whole allocation.
  if (device.options.checks && region->bytes != 0)
    engine.race_checker.write({device.get_actor(), &device.get_block().log},
                              *locate(engine, address, 1, true, site), 0, region->bytes, site);
  run_on_host_stack([&] { free_allocation(engine, address); });
}

int ringsim_printf(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) return length;
  enter_simulator().findings.append_output({text, static_cast<std::size_t>(length)});
  std::free(text);
  return length;
}

void ringsim_assert_failed(const char* expression, const char* file, unsigned line) {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine, [&] {
    return describe_failed_assertion(engine.context, expression, {file, line}, site);
  });
}

void ringsim_trap() {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine, [&] {
    return make_thread_finding(engine.context, FindingKind::crash, "by __trap()",
                               Site::Operation::trap, site);
  });
}

/// __shared__ variables are thread_local, and modules are linked with --wrap=__tls_get_addr.
void* __wrap___tls_get_addr(const std::size_t* module_and_offset) {
  return Dispatcher::shared_memory_base + module_and_offset[1];
}
}

}  // namespace ring::sim
