// The device ABI: every call that compiled device code can make into the simulator.
//
// The rest of the dialect expresses CUDA in terms of these calls, and sim/ defines them. A call's
// source line is found from its return address, so wrappers must be inlined at every optimisation
// level. This header includes nothing, because its includes would slow every kernel's compilation.
#pragma once

namespace ring::abi {

using Word = unsigned long long;

/// The threads that an access or a fence synchronizes with. Each scope includes the previous ones.
enum class Scope : unsigned char { thread, block, device, system };
enum class Order : unsigned char { relaxed, acquire, release, acq_rel, seq_cst };

/// The mode of a strong access. Values are zero-extended from `bytes`, which is 1, 2, 4 or 8.
struct alignas(4) Mode {
  unsigned char bytes;
  Order order;
  Scope scope;
  /// The caller of ringsim_update discards the result, unless it passes it to ringsim_use_result.
  bool is_result_optional = false;
};

enum class Update : unsigned char {
  exchange,
  add,
  bit_and,
  bit_or,
  bit_xor,
  min_signed,
  max_signed,
  min_unsigned,
  max_unsigned,
  increment,  // atomicInc
  decrement,  // atomicDec
  add_float,  // float or double, by size
  min_float,
  max_float,
  mbarrier,  // only the simulator itself uses it
};

enum class WarpOp : unsigned char {
  barrier,
  shuffle,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  ballot,
  all,
  any,
  uniform,
  match_any,
  match_all,  // the participating lanes if all their values are equal, else 0
  reduce_add,
  reduce_min_signed,
  reduce_max_signed,
  reduce_min_unsigned,
  reduce_max_unsigned,
  reduce_and,
  reduce_or,
  reduce_xor,
};

enum class BarrierReduction : unsigned char { count, all, any };
enum class Space : unsigned char { global, shared, constant, local };

/// Identifies a barrier. Return addresses cannot, because the optimizer merges and copies calls.
struct BarrierLocation {
  const char* file;
  unsigned line;
  unsigned ordinal;  // distinguishes barriers on one line, if the caller supplies it
};

/// Packs a BarrierLocation's line and ordinal into one word.
__attribute__((always_inline)) inline Word position(unsigned line, unsigned ordinal) {
  return Word{ordinal} << 32 | line;
}

struct alignas(16) Index {
  unsigned x, y, z;
  unsigned row = 0;  // in a thread's index: the linear index of the thread whose x is 0
};

/// A kernel's entry point. `arguments` points at each parameter's bytes, as for cuLaunchKernel. It
/// runs the current thread, then the next ones in x while x is below ringsim_batch_end, and
/// then ringsim_end_thread.
using Entry = void (*)(void* const* arguments);

/// Each __shared__ variable is thread_local and aligned to this, which leaves a gap after it.
inline constexpr unsigned kSharedSpacing = 1U << 16;

}  // namespace ring::abi

#pragma GCC visibility push(default)
extern "C" {

// The built-in variables. The simulator updates them at each context switch.
extern ring::abi::Index ringsim_thread_index, ringsim_block_index;
extern ring::abi::Index ringsim_block_size, ringsim_grid_size;
extern unsigned ringsim_batch_end;

ring::abi::Word ringsim_load(const volatile void* address, ring::abi::Mode mode);
void ringsim_store(volatile void* address, ring::abi::Word value, ring::abi::Mode mode);
/// Both return the value that they read.
ring::abi::Word ringsim_update(volatile void* address, ring::abi::Word operand,
                               ring::abi::Mode mode, ring::abi::Update update);
ring::abi::Word ringsim_compare_exchange(volatile void* address, ring::abi::Word expected,
                                         ring::abi::Word desired, ring::abi::Mode mode,
                                         ring::abi::Order on_failure);
/// Returns `result`, which must come from the thread's last call. The compiler removes an unused
/// call, which tells the simulator that the update may take effect later, like PTX's `red`.
__attribute__((pure)) ring::abi::Word ringsim_use_result(ring::abi::Word result) noexcept;
/// Precedes a noncoherent read (__ldg), which no write during the kernel may precede.
void ringsim_check_read_only(const void* address, unsigned long bytes);
/// `address` comes from a subscript that is past the end of its array.
[[noreturn]] void ringsim_fail_subscript(const volatile void* address);
void ringsim_fence(ring::abi::Order order, ring::abi::Scope scope);

// These two take a BarrierLocation as scalars: the checked build copies a struct through memory.
void ringsim_barrier(const char* file, ring::abi::Word position);
void ringsim_voting_barrier(const char* file, ring::abi::Word position,
                            ring::abi::BarrierReduction reduction, bool predicate);
void ringsim_grid_barrier(ring::abi::BarrierLocation location);
bool ringsim_is_cooperative();

/// `argument` and `width` apply only to shuffles. Reductions use the low 32 bits of `value`.
void ringsim_warp(ring::abi::WarpOp op, unsigned mask, ring::abi::Word value, int argument,
                  int width);
void ringsim_active_mask(ring::abi::BarrierLocation location);
/// The result of the thread's last voting barrier, warp operation or active mask.
ring::abi::Word ringsim_result();

/// It does not return.
void ringsim_end_thread();

void ringsim_sleep(unsigned nanoseconds);
/// The simulated time in nanoseconds. Each read advances it.
ring::abi::Word ringsim_clock();

/// While set, a barrier or warp operation by this thread is a finding.
void ringsim_forbid_collectives(bool alone);

ring::abi::Space ringsim_space_of(const volatile void* address);
void* ringsim_allocate(unsigned long bytes);
void ringsim_free(void* address);

/// The thread got an error result at `line`. Unless ringsim_examine_result(line) follows before its
/// ringsim_require_examined_results(), that is a finding with this `subject` and `note`.
void ringsim_track_result(const char* subject, const char* note, const char* file, unsigned line);
void ringsim_examine_result(unsigned line);
void ringsim_require_examined_results();

int ringsim_printf(const char* format, ...);
[[noreturn]] void ringsim_assert_failed(const char* expression, const char* file, unsigned line);
[[noreturn]] void ringsim_trap();
}
#pragma GCC visibility pop
