// Follows the user's source when nvcc compiles it for the simulator. Each macro defines a variable
// whose initializer, in the PTX, is the symbol of what the unit exports.
#pragma once

namespace ring::ptx {

template <class T>
struct TypeHolder {
  T value;
};

/// nvcc describes a type in full only if some function has an object of it.
template <class T>
__device__ void describe_type(TypeHolder<T> holder) {}

}  // namespace ring::ptx

#define RINGSIM_KERNEL(index, ...) \
  extern "C" { __device__ void* ringsim_kernel_##index = (void*)(__VA_ARGS__); }
#define RINGSIM_FUNCTION(index, ...) \
  extern "C" { __device__ auto ringsim_function_##index = &__VA_ARGS__; }
#define RINGSIM_TYPE(index, ...) \
  extern "C" { __device__ auto ringsim_type_##index = &::ring::ptx::describe_type<__VA_ARGS__>; }
