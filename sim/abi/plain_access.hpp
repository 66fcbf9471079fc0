// The checks of a plain access. They are called by tail calls from the hook that device code calls.
#pragma once

#include "sim/abi/device_call.hpp"
#include "sim/execution/bounds_check.hpp"

namespace ring::sim {

enum class PlainAccess {
  copy_read,    // the bytes may be uninitialized
  scalar_read,  // the bytes are one value
  write,
};

/// The general path. It does not count the access.
void check_plain_access(Engine& engine, const void* address, std::size_t bytes, PlainAccess kind,
                        CodeSite site);
[[gnu::noinline]] void check_access_slow(const void* address, std::size_t bytes, PlainAccess kind);
/// For an access at which AccessBudget::consume_access returned true. Other threads may run.
void handle_access_budget(Engine& engine, bool is_exhausted, const void* address, PlainAccess kind,
                          CodeSite site);
[[gnu::noinline]] void check_access_after_budget(const void* address, std::size_t bytes,
                                                 PlainAccess kind);

void check_local_access(Engine& engine, const StackAccess& access, PlainAccess kind);
/// Call it before a compare-and-swap, and before the deferred state is flushed.
void discard_expected_load(Engine& engine, const void* address, unsigned bytes, Word expected);

[[gnu::always_inline]] inline bool is_known_stack_access(const Engine& engine, const void* address,
                                                         std::size_t bytes) {
  return engine.stack_checker.is_known_valid(__builtin_return_address(0), address, bytes);
}

[[gnu::always_inline]] inline StackAccess capture_stack_access(const Engine& engine,
                                                               const void* address,
                                                               std::size_t bytes) {
  return {__builtin_return_address(0), *static_cast<void* const*>(__builtin_frame_address(0)),
          capture_site(engine), address, bytes};
}

/// Every check of an access, for a function that keeps its own stack frame.
[[gnu::always_inline]] inline void check_any_access(Engine& engine, const void* address,
                                                    std::size_t bytes, PlainAccess kind) {
  if (!engine.device.options.checks || bytes == 0) return;
  const bool is_local = Fiber::running->stack_contains(address);
  if (!is_local || engine.subscript_checker.has_pending())
    check_plain_access(engine, address, bytes, kind, capture_site(engine));
  if (is_local && !is_known_stack_access(engine, address, bytes))
    check_local_access(engine, capture_stack_access(engine, address, bytes), kind);
}

/// Returns false if the general path is needed. Checking a cell twice is harmless, so that path can
/// start again after a partial success.
template <PlainAccess kind, std::size_t bytes>
[[gnu::always_inline]] inline bool try_check_cells(Engine& engine, Region& region, Cell* cells,
                                                   CodeSite site) {
  Block& block = engine.device.get_block();
  const ThreadId thread = engine.device.get_thread_id();
  for (std::size_t i = 0; i < (bytes < 4 ? bytes : bytes / 4); ++i) {
    if (!(kind == PlainAccess::write
              ? engine.race_checker.try_write(cells[i], thread, block.clocks, site)
              : engine.race_checker.try_read(region, cells[i], thread, block.clocks, block.log,
                                             site))) [[unlikely]]
      return false;
  }
  return true;
}

/// Separate, so that an access in the kernel's own function needs no stack frame.
template <PlainAccess kind, std::size_t bytes>
[[gnu::noinline]] void check_nested_access(const void* address, Region& region, Cell* cells) {
  Engine& engine = *Engine::active;
  const CodeSite site = capture_site(engine);
  if (!try_check_cells<kind, bytes>(engine, region, cells, site)) [[unlikely]]
    check_plain_access(engine, address, bytes, kind, site);
}

template <PlainAccess kind, std::size_t bytes>
[[gnu::always_inline]] inline void on_access(const void* address) {
  Engine& engine = *Engine::active;
  if (engine.device.counters.access_budget.consume_access()) [[unlikely]]
    return check_access_after_budget(address, bytes, kind);
  if (!engine.device.options.checks) [[unlikely]]
    return;

  Region* region = address_map::find_region_on_page(address);
  if (!region) [[unlikely]] {
    if (Fiber::running->stack_contains(address)) {
      if (is_known_stack_access(engine, address, bytes)) return;
      return check_access_slow(address, bytes, kind);
    }
    if (kind != PlainAccess::write && is_built_in_variable(address)) return;
    region = engine.device.memory.find_cached_region(address);
    if (!region || (kind == PlainAccess::write && region->is_constant()))
      return check_access_slow(address, bytes, kind);
    if (region->kind == Region::Kind::read_only && region->contains(address, bytes)) return;
  }
  const std::size_t offset = region->get_offset(address);
  if (offset + bytes > region->shadowed_byte_count || offset % std::min<std::size_t>(bytes, 4) != 0)
      [[unlikely]]
    return check_access_slow(address, bytes, kind);
  Cell* cells = &region->cells[offset / 4];
  if constexpr (bytes < 4) {
    cells = engine.race_checker.find_byte_cells(*cells);
    if (!cells) [[unlikely]]
      return check_access_slow(address, bytes, kind);
    cells += offset % 4;
  }
  if (!is_called_by_kernel(engine)) [[unlikely]]
    return check_nested_access<kind, bytes>(address, *region, cells);
  if (!try_check_cells<kind, bytes>(engine, *region, cells,
                                    to_code_site(__builtin_return_address(0)))) [[unlikely]]
    return check_access_slow(address, bytes, kind);
}

[[gnu::always_inline]] inline void on_range(const void* address, std::size_t bytes,
                                            PlainAccess kind) {
  if (Engine::active->device.counters.access_budget.consume_access()) [[unlikely]]
    return check_access_after_budget(address, bytes, kind);
  return check_access_slow(address, bytes, kind);
}

}  // namespace ring::sim
