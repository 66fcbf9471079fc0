// Support for gdb in runs with `trap_on_finding`.
//
// The library is built without debug information, so ringsim.gdb uses only the C names below.
#pragma once

#include <array>
#include <memory>

#include "sim/state/device_state.hpp"

namespace ring::sim {

std::unique_ptr<Debugger> make_gdb_debugger(const DeviceState& device);
/// Call when a signal handler stops the running thread permanently. `context` is its ucontext_t.
void record_interrupted_registers(const DeviceState& device, const void* context);
/// The thread that gdb shows, or kHost.
ThreadId get_selected_thread(const DeviceState& device);

}  // namespace ring::sim

extern "C" {

/// Raises SIGTRAP, unless gdb has stopped on entry and set ringsim_debug_has_stopped.
void ringsim_debug_trap();
extern volatile bool ringsim_debug_has_stopped;

/// The thread to show for the latest finding; kHost if none of its threads has a stack.
extern ring::sim::ThreadId ringsim_debug_culprit;
/// The selected thread's frame pointer, program counter and stack pointer.
extern std::array<const void*, 3> ringsim_debug_registers;

/// Sets the built-in variables and shared memory to those of `thread`. Returns 0 if it has no
/// stack, 1 if it is the running thread, and 2 if ringsim_debug_registers locates its stack.
int ringsim_debug_select(ring::sim::ThreadId thread);
/// Reverts ringsim_debug_select. Call it before the program resumes.
void ringsim_debug_deselect();
/// The number of inlined frames at `pc` below the user's innermost one: -1 if the code is ringsim's
/// device code, and -2 if it is not device code.
int ringsim_debug_wrappers(const std::byte* pc);

// Both return text that is valid until the next call.
const char* ringsim_debug_thread_name();
/// A table of the live threads from `first` on. Consecutive threads in the same state share a row.
const char* ringsim_debug_threads(ring::sim::ThreadId first);
}
