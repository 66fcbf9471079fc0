// The types of the CUDA 13 runtime API, as programs pass them. ringsim builds without the toolkit,
// so it declares them itself, and tests/host/runtime/programs/attributes.cu compares the two.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ring::cudart {

/// cudaError_t.
enum class Status : int {
  success = 0,
  invalid_value = 1,
  memory_allocation = 2,
  invalid_configuration = 9,
  invalid_pitch_value = 12,
  invalid_symbol = 13,
  invalid_memcpy_direction = 21,
  missing_configuration = 52,
  invalid_device_function = 98,
  invalid_device = 101,
  unsupported_limit = 215,
  invalid_resource_handle = 400,
  not_ready = 600,
  host_memory_already_registered = 712,
  host_memory_not_registered = 713,
  cooperative_launch_too_large = 720,
  not_permitted = 800,
  invalid_cluster_size = 912,
};

/// cudaStream_t and cudaEvent_t. Handles are numbers, so that they replay.
using Handle = std::uintptr_t;
inline constexpr Handle kLegacyStream = 1, kPerThreadStream = 2;

enum class CopyKind : unsigned {
  host_to_host,
  host_to_device,
  device_to_host,
  device_to_device,
  inferred
};

struct Dim3 {
  unsigned x, y, z;
};

struct PitchedPointer {
  std::byte* address;
  std::size_t pitch, width, height;
};

/// cudaExtent and cudaPos.
struct Size3 {
  std::size_t x, y, z;
};

struct Copy3DParameters {
  struct Side {
    void* array;
    Size3 position;
    PitchedPointer pointer;
  };

  Side source, destination;
  Size3 extent;
  CopyKind kind;
};

struct PointerAttributes {
  int type, device;
  const void *device_pointer, *host_pointer;
  long reserved[8];
};

struct LaunchAttribute {
  unsigned id;
  alignas(8) unsigned values[16];
};

struct LaunchConfiguration {
  Dim3 grid, block;
  std::size_t shared_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct FunctionAttributes {
  std::size_t shared_bytes, constant_bytes, local_bytes;
  int max_threads_per_block, register_count, ptx_version, binary_version, cache_mode;
  int max_dynamic_shared_bytes, shared_carveout, requires_cluster_size;
  Dim3 cluster_size;
  int cluster_policy, allows_large_clusters, reserved[16];
};

/// cudaDeviceProp. Each array holds a run of members, which device_api.cpp lists by attribute.
struct DeviceProperties {
  char name[256], uuid[16], luid[8];
  unsigned luid_mask;
  std::size_t global_memory_bytes, shared_bytes_per_block;
  int registers_per_block, warp_size;
  std::size_t max_pitch;
  std::array<int, 7> launch_limits;
  std::size_t constant_bytes;
  int major, minor;
  std::size_t texture_alignment, texture_pitch_alignment;
  int multiprocessor_count, is_integrated, can_map_host_memory, texture_limits[39];
  std::size_t surface_alignment;
  std::array<int, 15> first_features;
  std::size_t shared_bytes_per_multiprocessor;
  std::array<int, 10> second_features;
  std::size_t max_shared_bytes_per_block;
  std::array<int, 4> third_features;
  std::size_t reserved_shared_bytes;
  std::array<int, 12> fourth_features;
  int reserved[64];
};
static_assert(sizeof(DeviceProperties) == 1008);

}  // namespace ring::cudart
