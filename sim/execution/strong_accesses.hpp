// Atomic and volatile accesses and fences of the running thread, which may be the host.
//
// Each is a step, so other threads may run first. It then takes its value from the store history,
// updates the clocks, and is checked for races.
#pragma once

#include "sim/execution/engine.hpp"

namespace ring::sim {

Word execute_load(Engine& engine, void* address, abi::Mode mode, CodeSite site);
void execute_store(Engine& engine, void* address, Word value, abi::Mode mode, CodeSite site);
/// Both return the value that they read.
Word execute_update(Engine& engine, void* address, Word operand, abi::Mode mode, abi::Update update,
                    CodeSite site);
Word execute_compare_exchange(Engine& engine, void* address, Word expected, Word desired,
                              abi::Mode mode, Order on_failure, CodeSite site);
/// These three access consecutive elements of `mode.bytes` in one step. They read the latest
/// values.
void execute_load_vector(Engine& engine, std::byte* address, std::span<Word> values, abi::Mode mode,
                         CodeSite site);
void execute_store_vector(Engine& engine, std::byte* address, std::span<const Word> values,
                          abi::Mode mode, CodeSite site);
/// Swaps `values` with memory, if `expected` is null or equal to memory. Otherwise it only loads.
void execute_exchange_vector(Engine& engine, std::byte* address, std::span<Word> values,
                             const Word* expected, abi::Mode mode, CodeSite site);
void execute_fence(Engine& engine, Order order, Scope scope, CodeSite site);

/// The running thread uses the value that its last execute_update returned. Requires
/// WriteReordering::is_enabled().
inline void use_update_result(Engine& engine) {
  engine.model.reordering.pin_write(engine.device.get_thread().clocks.last_update);
  engine.findings.get_reordered_writes().confirm_result(engine.device.get_thread_id());
}

/// The fast path of a relaxed 32-bit atomicAdd in a run without checks, on a word that no thread is
/// reading. Returns false, with no side effect, if it does not apply.
[[gnu::always_inline]] inline bool try_relaxed_add(Engine& engine, void* address,
                                                   std::uint32_t operand, std::uint32_t& old) {
  auto* word = static_cast<std::byte*>(address);
  Region* region = address_map::find_region_on_page(address);
  if (engine.device.options.checks || operand == 0 || !engine.model.history.is_write_only() ||
      !region || region->get_offset(word) % 4 != 0 ||
      region->get_offset(word) + 4 > region->shadowed_byte_count ||
      engine.device.get_thread().clocks.has_clock_state ||
      engine.parking_lot.may_have_waiters(word) || !engine.dispatcher.try_take_step())
    return false;
  old = load_word(word, 4);
  store_word(word, 4, old + operand);
  engine.model.history.discard_latest(*region, word);
  ++engine.device.counters.value_change_count;
  return true;
}

/// The compiled code executes the load or store itself, between these two calls.
void begin_volatile_access(Engine& engine, void* address, unsigned bytes, bool is_write,
                           CodeSite site, Order order = Order::relaxed);
void finish_volatile_access(Engine& engine, const VolatileAccess& deferred);

}  // namespace ring::sim
