// The primitives that differ between nvcc and the simulator's dialect. All other ring code is the
// same for both.
#pragma once

#ifdef __NVCC__
#include <cooperative_groups.h>
#include <cassert>
#include <cstdio>
#include <cuda/atomic>
#include <new>
#else
#include <ringsim/dialect/atomic.hpp>
#include <ringsim/dialect/device.hpp>
#endif

#include <ringsim/ring/basics.hpp>

namespace ring {

enum class ContextBackend : std::uint8_t { Simulator, Cuda };

namespace detail {

#ifdef __NVCC__

/// As a default argument, the source location of the call, for barriers and assertions.
struct Caller {
  RING_INLINE constexpr Caller(const char* file = __builtin_FILE(),
                               unsigned line = __builtin_LINE())
      : file(file), line(line) {}

  const char* file;
  unsigned line;
};

inline constexpr ContextBackend kBackend = ContextBackend::Cuda;

RING_INLINE void block_barrier(Caller = {}) { __syncthreads(); }
#ifdef RINGSIM_PTX_FRONTEND
RING_INLINE void grid_barrier(Caller caller = {}) {
  ringsim_grid_barrier(caller.file, caller.line);
}
#else
RING_INLINE void grid_barrier(Caller = {}) { cooperative_groups::this_grid().sync(); }
#endif

RING_INLINE std::uint64_t read_time_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

RING_INLINE void require(bool condition, [[maybe_unused]] const char* rule,
                         [[maybe_unused]] Caller caller) {
#ifdef __CUDA_ARCH__
  if (!condition) __assert_fail(rule, caller.file, caller.line, "handler");
#endif
}

#else

struct Caller {
  RING_INLINE constexpr Caller(const char* file = __builtin_FILE(),
                               unsigned line = __builtin_LINE(), unsigned column = RINGSIM_COLUMN)
      : file(file), line(line), column(column) {}

  const char* file;
  unsigned line, column;
};

inline constexpr ContextBackend kBackend = ContextBackend::Simulator;

RING_INLINE void block_barrier(Caller caller = {}) {
  ringsim_barrier(caller.file, abi::position(caller.line, caller.column));
}
RING_INLINE void grid_barrier(Caller caller = {}) {
  ringsim_grid_barrier({caller.file, caller.line, caller.column});
}

RING_INLINE std::uint64_t read_time_ns() { return ringsim_clock(); }

RING_INLINE void require(bool condition, const char* rule, Caller caller) {
  if (!condition) ringsim_assert_failed(rule, caller.file, caller.line);
}

#endif

#if defined(__NVCC__) && !defined(RINGSIM_PTX_FRONTEND)

RING_INLINE void forbid_collectives(bool) {}
RING_INLINE void track_failed_send(Status, Caller) {}
RING_INLINE void require_examined_sends() {}

#else

/// While set, a barrier or a warp operation by this thread is a finding.
RING_INLINE void forbid_collectives(bool alone) { ringsim_forbid_collectives(alone); }

RING_INLINE void track_failed_send(Status status, Caller caller) {
  const char* const note =
      status == Status::InboxFull  ? "InboxFull: the target's inbox holds queue_capacity messages. "
                                     "Retry, or use k2k_send_wait."
      : status == Status::Disabled ? "Disabled: the sending kernel lacks enable_k2k."
      : status == Status::UnknownTarget ? "UnknownTarget: no kernel with enable_k2k has that id."
      : status == Status::TargetTerminated
          ? "TargetTerminated: the target has closed its inbox."
          : "PayloadTooLarge: the message exceeds the target's message_size.";
  ringsim_track_result(
      "of k2k_send: the message is lost, and the handler never examines the result", note,
      caller.file, caller.line);
}
RING_INLINE void require_examined_sends() { ringsim_require_examined_results(); }

#endif

}  // namespace detail
}  // namespace ring
