// The hooks of a module's plain and volatile accesses.
//
// Modules are compiled with -fsanitize=thread and linked without its library, so the compiler calls
// these functions just before each access.
#include <algorithm>

#include "sim/abi/plain_access.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

void emit_access_event(Engine& engine, const void* address, PlainAccess kind, CodeSite site) {
  const DeviceState& device = engine.device;
  if (Fiber::running->stack_contains(address) || is_built_in_variable(address) ||
      !device.options.observer->follows(device.get_thread_id(), device.counters.get_work()))
    return;
  emit_event(engine, {.kind = kind == PlainAccess::write ? Event::Kind::write : Event::Kind::read,
                      .site = site,
                      .address = address});
}

/// A plain access is not a step, so it leaves the thread's deferred races pending.
void flush_before_plain_access(Engine& engine) {
  engine.race_checker.hold_deferred_races(true);
  engine.dispatcher.flush_deferred_state();
  engine.race_checker.hold_deferred_races(false);
}

void require_flush_if_deferred(Engine& engine) {
  if (engine.race_checker.has_deferred_races() || engine.subscript_checker.has_pending())
    engine.dispatcher.require_flush();
}

[[gnu::noinline]] void check_noncoherent_read(const void* address, std::size_t bytes) {
  Engine& engine = *Engine::active;
  if (!engine.device.options.checks) return;
  const CodeSite site = capture_site(engine);
  Region* region = locate(engine, address, bytes, false, site);
  if (!region) return;
  flush_before_plain_access(engine);
  Block& block = engine.device.get_block();
  engine.race_checker.check_noncoherent_read({engine.device.get_actor(), &block.log}, *region,
                                             region->get_offset(address), bytes, site,
                                             block.grid->launch_time);
  require_flush_if_deferred(engine);
}

[[gnu::always_inline]] inline void on_volatile(void* address, unsigned bytes, bool writes) {
  run_device_call([=](Engine& engine, CodeSite site) {
    return begin_volatile_access(engine, address, bytes, writes, site), 0;
  });
}

}  // namespace

void check_plain_access(Engine& engine, const void* address, std::size_t bytes, PlainAccess kind,
                        CodeSite site) {
  if (!engine.device.options.checks || bytes == 0) return;
  Region* region = locate(engine, address, bytes, kind == PlainAccess::write, site);
  if (!region) return;
  flush_before_plain_access(engine);
  const RaceChecker::Accessor accessor{engine.device.get_actor(), &engine.device.get_block().log};
  if (kind == PlainAccess::write) {
    engine.race_checker.write(accessor, *region, region->get_offset(address), bytes, site);
  } else {
    engine.race_checker.read(accessor, *region, region->get_offset(address), bytes, site,
                             kind == PlainAccess::scalar_read);
  }
  require_flush_if_deferred(engine);
}

void check_local_access(Engine& engine, const StackAccess& access, PlainAccess kind) {
  const Fiber& fiber = *Fiber::running;
  std::optional<LocalOverrun> overrun;
  run_on_host_stack([&] {
    overrun =
        engine.stack_checker.check_access(access, fiber, *engine.device.get_block().grid->module);
  });
  if (!overrun) return;
  engine.dispatcher.flush_deferred_state();
  fail_run(engine, [&] {
    return describe_local_overrun(engine.context, *overrun, access.bytes,
                                  kind == PlainAccess::write, access.site);
  });
}

void discard_expected_load(Engine& engine, const void* address, unsigned bytes, Word expected) {
  if (!engine.device.options.checks || !is_on_device_stack()) return;
  Region* region = address_map::find_region_on_page(address);
  if (!region) region = engine.device.memory.find_cached_region(address);
  // No other thread has run since a load that this compare-and-swap follows directly.
  if (!region || region->get_offset(address) + bytes > region->shadowed_byte_count ||
      load_word(address, bytes) != expected)
    return;
  Block& block = engine.device.get_block();
  engine.race_checker.discard_plain_load(engine.device.get_thread_id(), block.clocks, block.log,
                                         *region, region->get_offset(address), bytes);
}

void check_access_slow(const void* address, std::size_t bytes, PlainAccess kind) {
  check_any_access(*Engine::active, address, bytes, kind);
}

void handle_access_budget(Engine& engine, bool is_exhausted, const void* address, PlainAccess kind,
                          CodeSite site) {
  if (is_exhausted) {
    // The thread may yield here.
    if (engine.race_checker.has_deferred_races()) engine.race_checker.report_deferred_races();
    engine.device.get_thread().site = site;
    engine.device.get_thread().needs_reset = true;
    engine.dispatcher.handle_exhausted_access_budget();
  }
  if (engine.device.is_observed()) emit_access_event(engine, address, kind, site);
}

void check_access_after_budget(const void* address, std::size_t bytes, PlainAccess kind) {
  Engine& engine = *Engine::active;
  AccessBudget& budget = engine.device.counters.access_budget;
  const bool is_exhausted = !budget.consume_traced_access();
  engine.race_checker.hold_deferred_races(true);
  run_device_call([&](Engine& /*engine*/, CodeSite site) {
    engine.race_checker.hold_deferred_races(false);
    handle_access_budget(engine, is_exhausted, address, kind, site);
    return 0;
  });
  check_any_access(engine, address, bytes, kind);
  if (!engine.subscript_checker.has_pending()) budget.end_slow_path();
  require_flush_if_deferred(engine);
}

#define RINGSIM_PLAIN_HOOKS(prefix, bytes, read_kind)      \
  void __tsan_##prefix##read##bytes(const void* address) { \
    on_access<PlainAccess::read_kind, bytes>(address);     \
  }                                                        \
  void __tsan_##prefix##write##bytes(void* address) {      \
    on_access<PlainAccess::write, bytes>(address);         \
  }

#define RINGSIM_VOLATILE_HOOKS(prefix, bytes)                 \
  void __tsan_##prefix##volatile_read##bytes(void* address) { \
    on_volatile(address, bytes, false);                       \
  }                                                           \
  void __tsan_##prefix##volatile_write##bytes(void* address) { on_volatile(address, bytes, true); }

#define RINGSIM_HOOKS(prefix, bytes)              \
  RINGSIM_PLAIN_HOOKS(prefix, bytes, scalar_read) \
  RINGSIM_VOLATILE_HOOKS(prefix, bytes)

extern "C" {

RINGSIM_HOOKS(, 1)
RINGSIM_HOOKS(, 2)
RINGSIM_HOOKS(, 4)
RINGSIM_HOOKS(, 8)
RINGSIM_HOOKS(unaligned_, 2)
RINGSIM_HOOKS(unaligned_, 4)
RINGSIM_HOOKS(unaligned_, 8)
RINGSIM_PLAIN_HOOKS(, 16, copy_read)
RINGSIM_PLAIN_HOOKS(unaligned_, 16, copy_read)

// Nothing wider than eight bytes is accessed atomically.
void __tsan_volatile_read16(const void* address) { on_access<PlainAccess::copy_read, 16>(address); }
void __tsan_volatile_write16(void* address) { on_access<PlainAccess::write, 16>(address); }
void __tsan_unaligned_volatile_read16(const void* address) {
  on_access<PlainAccess::copy_read, 16>(address);
}
void __tsan_unaligned_volatile_write16(void* address) {
  on_access<PlainAccess::write, 16>(address);
}

void __tsan_read_range(const void* address, std::size_t bytes) {
  on_range(address, bytes, PlainAccess::copy_read);
}
void __tsan_write_range(void* address, std::size_t bytes) {
  on_range(address, bytes, PlainAccess::write);
}
void __tsan_vptr_read(const void* address) { on_access<PlainAccess::copy_read, 8>(address); }
void __tsan_vptr_update(void* address, void* /*value*/) {
  on_access<PlainAccess::write, 8>(address);
}
void __tsan_init() {}

void ringsim_check_read_only(const void* address, unsigned long bytes) {
  Engine& engine = *Engine::active;
  const LogicalTime launch_time = engine.device.get_block().grid->launch_time;
  Region* region = address_map::find_region_on_page(address);
  if (!region) region = engine.device.memory.find_cached_region(address);
  if (region && region->get_offset(address) + bytes <= region->shadowed_byte_count) {
    const Cell* cell = &region->cells[region->get_offset(address) / 4];
    if (std::all_of(cell, cell + (region->get_offset(address) % 4 + bytes + 3) / 4,
                    [&](const Cell& each) {
                      return each.write.time < launch_time && !(each.write.bits & Access::kSplit);
                    }))
      return;
  }
  return check_noncoherent_read(address, bytes);
}
}

}  // namespace ring::sim
