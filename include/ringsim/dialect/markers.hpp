// How CUDA qualifiers that the host compiler does not know are recorded in the object file.
#pragma once

namespace ring::dialect {

/// The alignment that identifies a __constant__ variable.
inline constexpr unsigned kConstantAlignment = 1U << 15;

/// The first argument of __launch_bounds__, or 0 if it does not limit the block size.
constexpr int get_launch_bound(long long max_threads, long long /*min_blocks*/ = 0,
                               long long /*max_cluster_blocks*/ = 0) {
  return max_threads > 0 && max_threads <= 1024 ? static_cast<int>(max_threads) : 0;
}

/// A larger alignment than any that a compiler gives a function by itself.
inline constexpr unsigned kLaunchBoundAlignment = 128;

/// kLaunchBoundAlignment times the next power of two from `bound`, or 1 if `bound` is 0.
constexpr unsigned encode_launch_bound(int bound) {
  if (bound == 0) return 1;
  return bound == 1 ? kLaunchBoundAlignment : 2 * encode_launch_bound((bound + 1) / 2);
}

}  // namespace ring::dialect

// A launch bound may depend on template parameters, and few function attributes take such an
// integer. g++ emits that many bytes of padding before the kernel, so the bound is the kernel's
// offset in its section. clang++ has only the alignment, which rounds the bound up.
#ifdef __clang__
#define RINGSIM_LAUNCH_BOUND(bound) \
  __attribute__((aligned(::ring::dialect::encode_launch_bound(bound))))
#else
#define RINGSIM_LAUNCH_BOUND(bound) __attribute__((patchable_function_entry(bound, bound)))
#endif
