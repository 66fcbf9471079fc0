// The memory accesses of ptx/abi.hpp.
#include <format>

#include "sim/abi/plain_access.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/async_copies.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/suspect_values.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

/// Only then may an access skip the records of copies and of undefined words.
[[gnu::always_inline]] inline bool has_only_shadow_state(const Engine& engine) {
  return !engine.device.ptx.has_copy_ranges() && engine.device.ptx.undefined_words.empty();
}

/// The general path of every plain access. Device code reaches it by a tail call.
[[gnu::noinline]] abi::Origin check_ptx_access(Word address, unsigned byte_count, PlainAccess kind,
                                               bool is_over_budget, bool is_speculative = false) {
  const bool is_exhausted =
      is_over_budget && !Engine::active->device.counters.access_budget.consume_traced_access();
  Engine::active->race_checker.hold_deferred_races(true);
  return run_device_call([=](Engine& engine, CodeSite site) -> Word {
    engine.race_checker.hold_deferred_races(false);
    const std::byte* bytes = to_bytes(address);
    if (is_over_budget) handle_access_budget(engine, is_exhausted, bytes, kind, site);
    if (!engine.device.options.checks) return 0;
    if (address % byte_count != 0)
      fail_misaligned(engine, bytes, byte_count, kind == PlainAccess::write, site);
    if (kind != PlainAccess::write)
      return check_ptx_load(engine, bytes, byte_count, is_speculative, site);
    clear_undefined_words(engine, bytes, byte_count);
    check_plain_range(engine, bytes, byte_count, true, site);
    return 0;
  });
}

template <PlainAccess kind, unsigned byte_count>
[[gnu::always_inline]] inline abi::Origin on_ptx_access(Word address) {
  Engine& engine = *Engine::active;
  const bool is_over_budget = engine.device.counters.access_budget.consume_access();
  Region* region = address_map::find_region_on_page(to_bytes(address));
  if (!region) {
    if (!is_over_budget && address % byte_count == 0 &&
        Fiber::running->stack_contains(to_bytes(address)))
      return 0;
    region = engine.device.memory.find_cached_region(to_bytes(address));
    if (kind == PlainAccess::write && region && region->is_constant()) region = nullptr;
  }
  if (!is_over_budget && region && address % byte_count == 0 && engine.device.options.checks &&
      has_only_shadow_state(engine)) [[likely]] {
    const std::size_t offset = region->get_offset(to_bytes(address));
    Cell* cells =
        offset + byte_count <= region->shadowed_byte_count ? &region->cells[offset / 4] : nullptr;
    if (cells && byte_count < 4 && (cells = engine.race_checker.find_byte_cells(*cells)))
      cells += offset % 4;
    if (cells && try_check_cells<kind, byte_count>(engine, *region, cells, capture_site(engine)))
      return 0;
  }
  return check_ptx_access(address, byte_count, kind, is_over_budget);
}

}  // namespace

extern "C" {

abi::Origin ringsim_read1(Word address) {
  return on_ptx_access<PlainAccess::scalar_read, 1>(address);
}
abi::Origin ringsim_read2(Word address) {
  return on_ptx_access<PlainAccess::scalar_read, 2>(address);
}
abi::Origin ringsim_read4(Word address) {
  return on_ptx_access<PlainAccess::scalar_read, 4>(address);
}
abi::Origin ringsim_read8(Word address) {
  return on_ptx_access<PlainAccess::scalar_read, 8>(address);
}
void ringsim_write1(Word address) { on_ptx_access<PlainAccess::write, 1>(address); }
void ringsim_write2(Word address) { on_ptx_access<PlainAccess::write, 2>(address); }
void ringsim_write4(Word address) { on_ptx_access<PlainAccess::write, 4>(address); }
void ringsim_write8(Word address) { on_ptx_access<PlainAccess::write, 8>(address); }

abi::Origin ringsim_read_speculatively(Word address, unsigned byte_count) {
  return check_ptx_access(address, byte_count, PlainAccess::scalar_read,
                          Engine::active->device.counters.access_budget.consume_access(), true);
}

void ringsim_use_value(abi::Origin origin) { use_suspect_value(enter_simulator(), origin); }

void ringsim_store_value(abi::Origin origin, Word address, unsigned byte_count,
                         bool is_aggregate_copy) {
  store_suspect_value(enter_simulator(), origin, to_bytes(address), byte_count, is_aggregate_copy);
}

void ringsim_fail_misaligned(Word address, unsigned alignment, bool is_write) {
  Engine& engine = enter_simulator();
  fail_misaligned(engine, to_bytes(address), alignment, is_write, capture_site(engine));
}

void ringsim_fail_local_overrun(long long offset, unsigned frame_bytes, bool is_write) {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine, [&] {
    return make_thread_finding(
        engine.context, FindingKind::out_of_bounds,
        std::format("on byte {} of the thread's local memory", offset),
        is_write ? Site::Operation::write : Site::Operation::read, site,
        std::format("The kernel's local arrays have {} bytes in all.", frame_bytes));
  });
}

void ringsim_fail_division() {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine, [&] {
    return make_thread_finding(engine.context, FindingKind::undefined_behavior,
                               "in an integer division by zero", Site::Operation::divide, site);
  });
}

void ringsim_load_vector(Word address, Word* values, unsigned count, abi::Mode mode) {
  run_device_call([=](Engine& engine, CodeSite site) {
    return execute_load_vector(engine, to_bytes(address), {values, count}, mode, site), 0;
  });
}

void ringsim_store_vector(Word address, const Word* values, unsigned count, abi::Mode mode) {
  run_device_call([=](Engine& engine, CodeSite site) {
    return execute_store_vector(engine, to_bytes(address), {values, count}, mode, site), 0;
  });
}

void ringsim_exchange_pair(Word address, Word* values, const Word* expected, abi::Mode mode) {
  run_device_call([=](Engine& engine, CodeSite site) {
    if (address % 16 != 0) fail_misaligned(engine, to_bytes(address), 16, true, site);
    return execute_exchange_vector(engine, to_bytes(address), {values, 2}, expected, mode, site), 0;
  });
}
}

}  // namespace ring::sim
