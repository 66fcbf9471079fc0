// Included after the user's source. Defines the entry points that the simulator calls, and the
// anchors that identify types and functions in the debug information.
#pragma once

#include "abi.hpp"

// The loop over threads belongs to the simulator, so it is not instrumented. It is inlined, because
// the processor mispredicts each return after a fiber switch.
#ifdef RINGSIM_INSTRUMENTED
#define RINGSIM_UNCHECKED __attribute__((no_sanitize("thread", "undefined")))
#else
#define RINGSIM_UNCHECKED
#endif

#ifdef __clang__
#define RINGSIM_EXPORT extern "C" __attribute__((used, visibility("default")))
#else
#define RINGSIM_EXPORT extern "C" __attribute__((used, visibility("default"), externally_visible))
#endif

extern "C" {

/// The linker aliases every `extern __shared__` array to this one.
alignas(ring::abi::kSharedSpacing)
    __attribute__((used)) __thread unsigned char ringsim_dynamic_shared[228 << 10];

/// Replaces the functions that register destructors, which never run for device variables.
__attribute__((used)) int ringsim_ignore() { return 0; }
}

namespace ring::dialect::entry {

template <unsigned... index>
struct Indices {};
template <unsigned count, unsigned... index>
struct MakeIndices : MakeIndices<count - 1, count - 1, index...> {};
template <unsigned... index>
struct MakeIndices<0, index...> : Indices<index...> {};

template <auto kernel, class... Parameters>
__attribute__((always_inline)) RINGSIM_UNCHECKED inline void run_batch(Parameters... arguments) {
#ifdef RINGSIM_INSTRUMENTED
  // This build declares threadIdx const, so the kernel must not be inlined into the loop.
  const volatile auto call = kernel;
#else
  constexpr auto call = kernel;
#endif
  for (;;) {
    call(arguments...);
    const unsigned next_x = ringsim_thread_index.x + 1;
    if (next_x >= ringsim_batch_end) break;
    ringsim_thread_index.x = next_x;
  }
  ringsim_end_thread();
}

template <auto kernel, class... Parameters, unsigned... index>
__attribute__((always_inline)) RINGSIM_UNCHECKED inline void unpack_arguments(
    [[maybe_unused]] void* const* arguments, Indices<index...>) {
  run_batch<kernel, Parameters...>(*static_cast<Parameters*>(arguments[index])...);
}

template <auto kernel, class... Parameters>
__attribute__((always_inline)) RINGSIM_UNCHECKED inline void run_kernel(void* const* arguments,
                                                                        void (*)(Parameters...)) {
  unpack_arguments<kernel, Parameters...>(arguments, MakeIndices<sizeof...(Parameters)>{});
}

template <class Result, class... Parameters>
constexpr bool is_function(Result (*)(Parameters...)) {
  return true;
}
constexpr bool is_function(...) { return false; }

template <class... Parameters>
constexpr bool can_be_kernel(void (*)(Parameters...)) {
  return (requires { static_cast<Parameters*>(nullptr); } && ...);
}
constexpr bool can_be_kernel(...) { return false; }

}  // namespace ring::dialect::entry

#define RINGSIM_KERNEL(index, ...)                                                               \
  RINGSIM_EXPORT constexpr auto ringsim_kernel_address_##index = &__VA_ARGS__;                   \
  static_assert(::ring::dialect::entry::can_be_kernel(ringsim_kernel_address_##index),           \
                "a kernel is a function that returns void and takes no references");             \
  RINGSIM_EXPORT RINGSIM_UNCHECKED void ringsim_kernel_##index(void* const* ringsim_arguments) { \
    ::ring::dialect::entry::run_kernel<ringsim_kernel_address_##index>(                          \
        ringsim_arguments, ringsim_kernel_address_##index);                                      \
  }

#define RINGSIM_FUNCTION(index, ...)                                                   \
  RINGSIM_EXPORT constexpr auto ringsim_function_address_##index = &__VA_ARGS__;       \
  static_assert(::ring::dialect::entry::is_function(ringsim_function_address_##index), \
                "it is not a free function");

#define RINGSIM_TYPE(index, ...)                 \
  using RingsimType##index = __VA_ARGS__;        \
  static_assert(sizeof(RingsimType##index) > 0); \
  RINGSIM_EXPORT RingsimType##index* const ringsim_type_##index = nullptr;
