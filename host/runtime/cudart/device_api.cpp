// The runtime's functions for the device, its attributes, and errors. The device is one H100.
#include <cstring>

#include "host/runtime/cudart/cuda_context.hpp"

namespace ring::cudart {
namespace {

constexpr int kRuntimeVersion = 13000;
constexpr int kLastAttribute = 147;

struct ErrorText {
  int code;
  const char *name, *description;
};

constexpr ErrorText kErrorTexts[] = {
    {0, "cudaSuccess", "no error"},
    {1, "cudaErrorInvalidValue", "invalid argument"},
    {2, "cudaErrorMemoryAllocation", "out of memory"},
    {9, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {12, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {13, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {52, "cudaErrorMissingConfiguration", "__global__ function call is not configured"},
    {98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    {101, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
    {400, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {600, "cudaErrorNotReady", "device not ready"},
    {712, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {713, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {720, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {800, "cudaErrorNotPermitted", "operation not permitted"},
    {801, "cudaErrorNotSupported", "operation not supported"},
    {912, "cudaErrorInvalidClusterSize",
     "a kernel launch error has occurred due to cluster misconfiguration"},
    {999, "cudaErrorUnknown", "unknown error"},
};

const char* get_error_text(int code, const char* ErrorText::* member) {
  const auto* found = std::ranges::find(kErrorTexts, code, &ErrorText::code);
  return found == std::end(kErrorTexts) ? "unrecognized error code" : found->*member;
}

/// `attribute` is a cudaDeviceAttr. The features that are not simulated are 0.
int get_device_attribute(int attribute) {
  const DeviceLimits& limits = process->request.settings.limits;
  const auto shared_bytes = static_cast<int>(limits.shared_bytes_per_multiprocessor);
  switch (attribute) {
    case 1:                      // MaxThreadsPerBlock
    case 2:                      // MaxBlockDimX
    case 3: return 1024;         // MaxBlockDimY
    case 4: return 64;           // MaxBlockDimZ
    case 5:                      // MaxGridDimX
    case 11: return 0x7fffffff;  // MaxPitch
    case 6:                      // MaxGridDimY
    case 7: return 65535;        // MaxGridDimZ
    case 8: return kDefaultSharedBytesPerBlock;
    case 9:                 // TotalConstantMemory
    case 12:                // MaxRegistersPerBlock
    case 82: return 65536;  // MaxRegistersPerMultiprocessor
    case 10: return sim::kWarpSize;
    case 13: return 1'000'000;  // ClockRate in kHz: clock64() counts nanoseconds
    case 14: return 512;        // TextureAlignment
    case 16: return static_cast<int>(limits.multiprocessors);
    case 36: return 2'619'000;  // MemoryClockRate in kHz
    case 37: return 5120;       // GlobalMemoryBusWidth
    case 38: return 50 << 20;   // L2CacheSize
    case 39: return static_cast<int>(limits.threads_per_multiprocessor);
    case 40: return 3;   // AsyncEngineCount
    case 51: return 32;  // TexturePitchAlignment
    case 75: return 9;   // ComputeCapabilityMajor
    case 81: return shared_bytes;
    case 87: return 2;  // SingleToDoublePrecisionPerfRatio
    case 97: return shared_bytes - static_cast<int>(kReservedSharedBytes);
    case 106: return static_cast<int>(limits.blocks_per_multiprocessor);
    case 111: return kReservedSharedBytes;
    case 15:             // GpuOverlap
    case 19:             // CanMapHostMemory
    case 31:             // ConcurrentKernels
    case 41:             // UnifiedAddressing
    case 78:             // StreamPrioritiesSupported
    case 79:             // GlobalL1CacheSupported
    case 80:             // LocalL1CacheSupported
    case 83:             // ManagedMemory
    case 89:             // ConcurrentManagedAccess
    case 90:             // ComputePreemptionSupported
    case 91:             // CanUseHostPointerForRegisteredMem
    case 95:             // CooperativeLaunch
    case 99:             // HostRegisterSupported
    case 115:            // MemoryPoolsSupported
    case 120:            // ClusterLaunch
    case 126: return 1;  // MemSyncDomainCount
    default: require(attribute > 0 && attribute <= kLastAttribute); return 0;
  }
}

template <class... Attributes>
std::array<int, sizeof...(Attributes)> get_device_attributes(Attributes... attributes) {
  return {get_device_attribute(attributes)...};
}

DeviceProperties make_device_properties() {
  const auto get_size = [](int attribute) {
    return static_cast<std::size_t>(get_device_attribute(attribute));
  };
  return {.name = "ringsim simulated H100",
          .global_memory_bytes = kDeviceMemoryBytes,
          .shared_bytes_per_block = get_size(8),
          .registers_per_block = get_device_attribute(12),
          .warp_size = get_device_attribute(10),
          .max_pitch = get_size(11),
          .launch_limits = get_device_attributes(1, 2, 3, 4, 5, 6, 7),
          .constant_bytes = get_size(9),
          .major = get_device_attribute(75),
          .minor = get_device_attribute(76),
          .texture_alignment = get_size(14),
          .texture_pitch_alignment = get_size(51),
          .multiprocessor_count = get_device_attribute(16),
          .can_map_host_memory = get_device_attribute(19),
          .first_features =
              get_device_attributes(31, 32, 33, 34, 50, 35, 40, 41, 37, 38, 108, 39, 78, 79, 80),
          .shared_bytes_per_multiprocessor = get_size(81),
          .second_features = get_device_attributes(82, 83, 84, 85, 86, 88, 89, 90, 91, 95),
          .max_shared_bytes_per_block = get_size(97),
          .third_features = get_device_attributes(100, 101, 106, 109),
          .reserved_shared_bytes = get_size(111),
          .fourth_features =
              get_device_attributes(99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120)};
}

void require_device(int device) { require(device == 0, Status::invalid_device); }

std::size_t& get_limit(int limit) {
  require(cuda_context->limits.contains(limit), Status::unsupported_limit);
  return cuda_context->limits.at(limit);
}

void reset_device() {
  CudaContext::synchronize_device("all work on the device");
  std::erase_if(cuda_context->allocations, [](const auto& entry) {
    using enum CudaAllocation::Kind;
    const CudaAllocation& allocation = entry.second;
    if (allocation.kind == device_variable || allocation.kind == managed_variable) return false;
    if (allocation.kind == registered) get_backend().unregister_memory(allocation.address);
    get_backend().free(allocation.address);
    return true;
  });
  cuda_context->device_bytes_in_use = 0;
  cuda_context->streams = {{kLegacyStream, {}}};
  cuda_context->events.clear();
}

}  // namespace

RINGSIM_EXPORT const char* cudaGetErrorName(int error) {
  return get_error_text(error, &ErrorText::name);
}
RINGSIM_EXPORT const char* cudaGetErrorString(int error) {
  return get_error_text(error, &ErrorText::description);
}
RINGSIM_EXPORT Status cudaGetLastError() { return std::exchange(last_error, Status::success); }
RINGSIM_EXPORT Status cudaPeekAtLastError() { return last_error; }

RINGSIM_API(cudaDriverGetVersion, (int* version), store_result(version, kRuntimeVersion))
RINGSIM_API(cudaRuntimeGetVersion, (int* version), store_result(version, kRuntimeVersion))
RINGSIM_API(cudaGetDeviceCount, (int* count), store_result(count, 1))
RINGSIM_API(cudaGetDevice, (int* device), store_result(device, 0))
RINGSIM_API(cudaChooseDevice, (int* device), store_result(device, 0))
RINGSIM_API(cudaSetDevice, (int device), require_device(device))
RINGSIM_API(cudaInitDevice, (int device), require_device(device))
RINGSIM_API(cudaSetDeviceFlags, (unsigned flags), cuda_context->device_flags = flags)
RINGSIM_API(cudaGetDeviceFlags, (unsigned* flags), store_result(flags, cuda_context->device_flags))
RINGSIM_API(cudaDeviceGetAttribute, (int* value, int attribute, int device), require_device(device);
            store_result(value, get_device_attribute(attribute)))
RINGSIM_API(cudaGetDeviceProperties, (DeviceProperties * properties, int device),
            require_device(device);
            store_result(properties, make_device_properties()))
RINGSIM_API(cudaDeviceCanAccessPeer, (int* can_access, int device, int peer),
            require_device(device);
            require_device(peer); store_result(can_access, 0))
RINGSIM_API(cudaDeviceEnablePeerAccess, (), throw Status::invalid_device)
RINGSIM_API(cudaDeviceDisablePeerAccess, (), throw Status::invalid_device)
RINGSIM_API(cudaDeviceGetLimit, (std::size_t* value, int limit),
            store_result(value, get_limit(limit)))
RINGSIM_API(cudaDeviceSetLimit, (int limit, std::size_t value), get_limit(limit) = value;
            if (limit == 2) get_backend().set_heap_limit(value))
RINGSIM_API(cudaDeviceGetCacheConfig, (int* preference), store_result(preference, 0))
RINGSIM_API(cudaDeviceSynchronize, (), CudaContext::synchronize_device("all work on the device"))
RINGSIM_API(cudaDeviceReset, (), reset_device())
RINGSIM_IGNORED_API(cudaDeviceSetCacheConfig)
RINGSIM_IGNORED_API(cudaDeviceSetSharedMemConfig)
RINGSIM_IGNORED_API(cudaCtxResetPersistingL2Cache)
RINGSIM_IGNORED_API(cudaProfilerStart)
RINGSIM_IGNORED_API(cudaProfilerStop)

}  // namespace ring::cudart
