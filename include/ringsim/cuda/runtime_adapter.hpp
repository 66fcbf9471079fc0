// The CUDA runtime calls behind standalone.hpp.
#pragma once

#include <cuda_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

#include <ringsim/cuda/resources.hpp>
#include <ringsim/ring/layout.hpp>

namespace ring::standalone {

/// For each ring kernel, `emit-cuda` prints a function that returns one.
struct Description {
  const char* name = "";
  void (*function)(RingArguments) = nullptr;
  RingLayout layout;
  std::size_t state_bytes = 0;
  std::size_t shared_bytes = 0;
  bool has_unbounded_stack = false;
};

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

inline void require(bool condition, const char* message) {
  if (!condition) throw std::logic_error(message);
}

inline void require_size(const std::string& type, std::size_t bytes, std::size_t expected_bytes) {
  if (bytes == expected_bytes) return;
  throw std::logic_error("add(): sizeof(" + type + ") is " + std::to_string(bytes) +
                         ", but the handler's type has " + std::to_string(expected_bytes) +
                         " bytes");
}

inline std::size_t query_device(cudaDeviceAttr attribute) {
  int device = 0, value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

/// Also loads the kernel's code.
inline hardware::Occupancy query_occupancy(const Description& kernel) {
  int block_count = 0;
  check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kernel.shared_bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &block_count, kernel.function, kernel.layout.block_size, kernel.shared_bytes));
  return {kernel.name, kernel.layout.grid_size,
          block_count * query_device(cudaDevAttrMultiProcessorCount)};
}

/// The driver initializes printf, malloc and assert at the first launch that refers to them, and
/// waits for all running kernels to do so. This kernel is launched before the resident ones.
template <class Size>
__global__ void warm_up(Size zero) {
  assert(zero == 0);
  if (zero != 0) printf("%p", malloc(zero));
}

inline void reserve_stack(const Description& kernel, std::size_t recursion_bytes) {
  cudaFuncAttributes attributes{};
  hardware::StackCapacity capacity;
  std::size_t total_bytes = 0;
  check(cudaFuncGetAttributes(&attributes, kernel.function));
  check(cudaDeviceGetLimit(&capacity.reserved_bytes, cudaLimitStackSize));
  check(cudaMemGetInfo(&capacity.free_memory_bytes, &total_bytes));
  capacity.thread_count = query_device(cudaDevAttrMultiProcessorCount) *
                          query_device(cudaDevAttrMaxThreadsPerMultiProcessor);
  const std::size_t bytes = compute_stack_bytes(
      {attributes.localSizeBytes, kernel.has_unbounded_stack ? recursion_bytes : 0}, capacity);
  if (bytes != capacity.reserved_bytes) check(cudaDeviceSetLimit(cudaLimitStackSize, bytes));
}

/// The memory interface of HostEndpoint, which writes device memory only before the launch.
struct Memory {
  static std::uint64_t load(Address address, unsigned bytes, bool) {
    return bytes == 4
               ? __atomic_load_n(reinterpret_cast<std::uint32_t*>(address), __ATOMIC_ACQUIRE)
               : __atomic_load_n(reinterpret_cast<std::uint64_t*>(address), __ATOMIC_ACQUIRE);
  }
  static void store(Address address, unsigned bytes, std::uint64_t value, bool) {
    if (bytes == 4) {
      __atomic_store_n(reinterpret_cast<std::uint32_t*>(address), value, __ATOMIC_RELEASE);
    } else {
      __atomic_store_n(reinterpret_cast<std::uint64_t*>(address), value, __ATOMIC_RELEASE);
    }
  }
  static void read(Address address, void* into, std::size_t bytes) {
    std::memcpy(into, reinterpret_cast<const void*>(address), bytes);
  }
  void write(Address address, const void* from, std::size_t bytes) const {
    if (address - core < sizeof(wire::Core)) {
      check(cudaMemcpy(reinterpret_cast<void*>(address), from, bytes, cudaMemcpyHostToDevice));
    } else {
      std::memcpy(reinterpret_cast<void*>(address), from, bytes);
    }
  }
  [[noreturn]] static void throw_protocol_error(const char* violation) {
    throw std::runtime_error(std::string("a ring kernel ") + violation);
  }

  Address core;
};

}  // namespace ring::standalone
