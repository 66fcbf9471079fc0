// The entry from device code into the simulator.
#pragma once

#include <bit>
#include <cstring>

#include "sim/execution/engine.hpp"

namespace ring::sim {

/// A host program that includes a handler can call its device functions by mistake.
[[noreturn, gnu::cold]] inline void throw_host_caller_error() {
  throw Error(
      "host code used an atomic, a barrier, a clock or the like, which works only in a kernel");
}

/// Translated PTX passes addresses as integers.
inline std::byte* to_bytes(Word address) { return std::bit_cast<std::byte*>(address); }

/// For fast paths, which do not flush the deferred state.
[[gnu::always_inline]] inline Engine& get_active_engine() {
  if (!Engine::active) [[unlikely]]
    throw_host_caller_error();
  return *Engine::active;
}

[[gnu::always_inline]] inline Engine& enter_simulator() {
  if (!is_on_device_stack()) [[unlikely]]
    throw_host_caller_error();
  Engine::active->dispatcher.flush_deferred_state();
  return *Engine::active;
}

/// Whether the kernel's own function made the call, so that the site has no callers to record.
[[gnu::always_inline]] inline bool is_called_by_kernel(const Engine& engine) {
  const std::span<const std::byte> code = engine.device.get_block().grid->kernel_code;
  return static_cast<std::size_t>(static_cast<const std::byte*>(__builtin_return_address(0)) -
                                  code.data()) < code.size();
}

/// The site of the call from device code, with its callers. That call must have reached the
/// function that this is inlined into directly or by tail calls.
[[gnu::always_inline]] inline CodeSite capture_site(const Engine& engine) {
  if (is_called_by_kernel(engine)) [[likely]]
    return to_code_site(__builtin_return_address(0));
  return engine.device.get_block().grid->module->call_paths.intern_path(
      __builtin_return_address(0), *static_cast<void* const*>(__builtin_frame_address(0)),
      *Fiber::running);
}

/// Zeroes what the simulator's frames left below a polling thread's. It would otherwise appear in
/// the padding of the thread's next frames, and change the thread's state hash.
[[gnu::noinline]] inline void clear_dead_stack() {
  char dead[1024];
  explicit_bzero(dead, sizeof dead);
}

/// Runs `operation(engine, site)`, which may suspend the thread. The function that this is inlined
/// into must be called directly by compiled code. The caller's registers are spilled next to its
/// frames, so that the two can be hashed without any of the simulator's state.
template <class Operation>
[[gnu::always_inline]] inline Word run_device_call(Operation operation) {
  __builtin_unwind_init();
  Engine& engine = enter_simulator();
  Thread& thread = engine.device.get_thread();
  thread.saved_state = get_caller_state(__builtin_frame_address(0));
  const Word result = operation(engine, capture_site(engine));
  thread.saved_state = nullptr;
  if (thread.poll.repeat_count != 0) [[unlikely]]
    clear_dead_stack();
  return result;
}

}  // namespace ring::sim
