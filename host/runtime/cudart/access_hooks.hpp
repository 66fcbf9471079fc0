// The check of a plain host access, which the compiler's hooks and the C library's functions share.
#pragma once

#include "host/runtime/cudart/process.hpp"

namespace ring::cudart {

/// The site of the program's call to the function with `frame`.
inline sim::CodeSite capture_access_site(const void* frame) {
  return process->call_sites.capture_from_frame(frame, hook_state.stack_top);
}

/// Call within enter_runtime().
inline bool is_simulated_memory(const volatile void* address) {
  const auto* plain = const_cast<const void*>(address);
  return hook_state.may_be_simulated(plain) && get_backend().is_simulated_memory(plain);
}

[[gnu::noinline]] void check_simulated_access(const void* address, std::size_t bytes, bool is_write,
                                              const void* frame);
/// A loop on plain variables polls too, at every HookState::kReadsPerPoll-th read.
[[gnu::noinline]] void poll_after_reads();

/// Records an access to ordinary memory. The function that this is inlined into must be the one
/// that the program called.
[[gnu::always_inline]] inline void record_ordinary_access(const volatile void* address,
                                                          bool is_write) {
  if (is_write) {
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (reinterpret_cast<std::uintptr_t>(address) - frame >=
        std::min(hook_state.stack_top - frame, HookState::kMaxHashedStackBytes))
      hook_state.has_written = true;
  } else if (--hook_state.reads_until_poll == 0) [[unlikely]] {
    poll_after_reads();
  }
}

[[gnu::always_inline]] inline void on_plain_access(const void* address, std::size_t bytes,
                                                   bool is_write) {
  record_ordinary_access(address, is_write);
  if (hook_state.may_be_simulated(address)) [[unlikely]]
    check_simulated_access(address, bytes, is_write, __builtin_frame_address(0));
}

}  // namespace ring::cudart
