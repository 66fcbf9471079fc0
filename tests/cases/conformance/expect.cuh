// For kernels that check themselves. Each takes `unsigned* failed`, and stores in it the last line
// whose expectation failed.
#pragma once

#define EXPECT(...) \
  if (!(__VA_ARGS__)) atomicMax(failed, unsigned(__LINE__))

constexpr unsigned kAll = 0xffffffffu;

// Hides a constant from the optimizer, so that the operation is executed and not folded.
template <class T>
__device__ T make_opaque(T value) {
  return gridDim.z == 1 ? value : T{};
}
