// The built-in variables, and the device functions that involve only one thread: time, traps,
// address spaces and cache hints.
#pragma once

#include <ringsim/dialect/abi.hpp>
#include <ringsim/dialect/vectors.hpp>
#include <ringsim/dialect/words.hpp>

// A debugger prints the built-in variables through references that no code needs.
#if defined(RINGSIM_DEVICE_CODE) && !defined(__OPTIMIZE__)
#define RINGSIM_RETAINED __attribute__((used, retain))
#else
#define RINGSIM_RETAINED
#endif

// g++ adds no sanitizer hook to a read of a constant, and treats an external const array as
// one. These never change for a thread, so that is sound if the thread loop is not inlined with it.
#if defined(RINGSIM_INSTRUMENTED) && !defined(__clang__)
#define RINGSIM_BUILTIN(Type, name, symbol)                                                        \
  extern const unsigned symbol##_words[3] __asm__(#symbol) __attribute__((visibility("default"))); \
  RINGSIM_RETAINED static const Type& name = reinterpret_cast<const Type&>(symbol##_words);
#elif !defined(RINGSIM_DEVICE_CODE)
// A host program that named the simulator's variables would be given copies of them by the linker,
// and kernels would then read those.
#define RINGSIM_BUILTIN(Type, name, symbol) inline const Type name{};
#else
#define RINGSIM_BUILTIN(Type, name, symbol) \
  [[maybe_unused]] RINGSIM_RETAINED static const Type& name = reinterpret_cast<const Type&>(symbol);
#endif

// They are variables and not macros, because sources also declare variables with these names.
RINGSIM_BUILTIN(uint3, threadIdx, ringsim_thread_index)
RINGSIM_BUILTIN(uint3, blockIdx, ringsim_block_index)
RINGSIM_BUILTIN(dim3, blockDim, ringsim_block_size)
RINGSIM_BUILTIN(dim3, gridDim, ringsim_grid_size)
#undef RINGSIM_BUILTIN
#undef RINGSIM_RETAINED

#ifdef RINGSIM_DEVICE_CODE
namespace ring::dialect {
inline constexpr unsigned kWarpSize = 32;
}
// As under nvcc, it is not a constant expression. The optimizer still folds it.
[[maybe_unused]] static const int& warpSize =
    reinterpret_cast<const int&>(ring::dialect::kWarpSize);
#else
inline constexpr int warpSize = 32;
#endif

namespace ring::dialect {

/// The thread's linear index in its block, which determines its warp.
RINGSIM_INLINE unsigned get_thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
RINGSIM_INLINE unsigned get_block_thread_count() { return blockDim.x * blockDim.y * blockDim.z; }
RINGSIM_INLINE unsigned get_lane_index() { return get_thread_rank() % 32; }

}  // namespace ring::dialect

RINGSIM_INLINE void __nanosleep(unsigned nanoseconds) { ringsim_sleep(nanoseconds); }
/// A simulated multiprocessor runs at 1 GHz.
RINGSIM_INLINE long long clock64() { return static_cast<long long>(ringsim_clock()); }

RINGSIM_INLINE void __prof_trigger(int /*counter*/) {}

[[noreturn]] RINGSIM_INLINE void __trap() { ringsim_trap(); }
[[noreturn]] RINGSIM_INLINE void __brkpt() { ringsim_trap(); }

#ifndef __clang__
RINGSIM_INLINE void __builtin_assume(bool) {}
#endif

RINGSIM_INLINE unsigned __isGlobal(const void* address) {
  return ringsim_space_of(address) == ring::abi::Space::global;
}
RINGSIM_INLINE unsigned __isShared(const void* address) {
  return ringsim_space_of(address) == ring::abi::Space::shared;
}
RINGSIM_INLINE unsigned __isConstant(const void* address) {
  return ringsim_space_of(address) == ring::abi::Space::constant;
}
RINGSIM_INLINE unsigned __isLocal(const void* address) {
  return ringsim_space_of(address) == ring::abi::Space::local;
}

namespace ring::dialect {

/// The types that the cache-hint functions have overloads for. half.hpp adds its own.
template <class T>
inline constexpr bool kHasCacheHints =
    OneOf<T, char, signed char, short, int, long, long long, unsigned char, unsigned short,
          unsigned, unsigned long, unsigned long long, float, double, char2, char4, short2, short4,
          int2, int4, longlong2, uchar2, uchar4, ushort2, ushort4, uint2, uint4, ulonglong2, float2,
          float4, double2>;
template <class T>
concept CacheHinted = kHasCacheHints<T>;

}  // namespace ring::dialect

// Cache operators are hints. In the memory model they are plain accesses.
#define RINGSIM_HINTED_LOAD(name)           \
  template <ring::dialect::CacheHinted T>   \
  RINGSIM_INLINE T name(const T* address) { \
    return *address;                        \
  }
#define RINGSIM_HINTED_STORE(name)                                            \
  template <ring::dialect::CacheHinted T>                                     \
  RINGSIM_INLINE void name(T address[], ring::dialect::NonDeduced<T> value) { \
    *address = value;                                                         \
  }

template <ring::dialect::CacheHinted T>
RINGSIM_INLINE T __ldg(const T* address) {
#ifdef RINGSIM_INSTRUMENTED
  ringsim_check_read_only(address, sizeof(T));
#endif
  return *address;
}

RINGSIM_HINTED_LOAD(__ldca)
RINGSIM_HINTED_LOAD(__ldcg)
RINGSIM_HINTED_LOAD(__ldcs)
RINGSIM_HINTED_LOAD(__ldlu)
RINGSIM_HINTED_LOAD(__ldcv)
RINGSIM_HINTED_STORE(__stwb)
RINGSIM_HINTED_STORE(__stcg)
RINGSIM_HINTED_STORE(__stcs)
RINGSIM_HINTED_STORE(__stwt)

#undef RINGSIM_HINTED_STORE
#undef RINGSIM_HINTED_LOAD
