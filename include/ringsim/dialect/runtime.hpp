// The common part of CUDA's runtime API, declared and never defined. It lets the host functions in
// a source compile, and the linker then discards them.
#pragma once

#include <ringsim/dialect/device.hpp>

#define CUDART_VERSION 13000
#define CUDA_VERSION 13000
#define CUDART_CB

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInsufficientDriver = 35,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorAssert = 710,
  cudaErrorLaunchFailure = 719,
  cudaErrorCooperativeLaunchTooLarge = 720,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrClockRate = 13,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrCanMapHostMemory = 19,
  cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
  cudaDevAttrCooperativeLaunch = 95,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9,
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual,
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed,
};

using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;

inline constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1,
                          cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4;
inline constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1,
                          cudaHostRegisterMapped = 2;
inline constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1,
                          cudaEventDisableTiming = 2;
inline constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaDeviceMapHost = 8;
inline constexpr int cudaCpuDeviceId = -1;
extern CUstream_st* const cudaStreamPerThread;

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin,
      sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, asyncEngineCount;
  int canMapHostMemory, concurrentKernels, cooperativeLaunch, integrated, managedMemory,
      concurrentManagedAccess, unifiedAddressing;
};

const char* cudaGetErrorName(cudaError_t);
const char* cudaGetErrorString(cudaError_t);

template <class T>
cudaError_t cudaMalloc(T**, size_t);
template <class T>
cudaError_t cudaMallocHost(T**, size_t, unsigned = 0);
template <class T>
cudaError_t cudaMallocManaged(T**, size_t, unsigned = 0);
template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel*, dim3, dim3, void**, size_t = 0, cudaStream_t = nullptr);
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel*, dim3, dim3, void**, size_t = 0,
                                        cudaStream_t = nullptr);

// No call ever runs, so any arguments are accepted. That covers all overloads and defaults.
using RingsimHostCall = cudaError_t(...);
extern "C" RingsimHostCall cudaGetLastError, cudaPeekAtLastError, cudaDeviceSynchronize,
    cudaDeviceReset, cudaGetDevice, cudaSetDevice, cudaSetDeviceFlags, cudaGetDeviceCount,
    cudaGetDeviceProperties, cudaDeviceGetAttribute, cudaDeviceGetLimit, cudaDeviceSetLimit,
    cudaDeviceSetCacheConfig, cudaDriverGetVersion, cudaRuntimeGetVersion, cudaMallocAsync,
    cudaMallocPitch, cudaHostAlloc, cudaHostRegister, cudaHostUnregister, cudaHostGetDevicePointer,
    cudaFree, cudaFreeAsync, cudaFreeHost, cudaMemGetInfo, cudaMemPrefetchAsync, cudaMemcpy,
    cudaMemcpyAsync, cudaMemcpy2D, cudaMemcpy2DAsync, cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
    cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync, cudaGetSymbolAddress, cudaMemset,
    cudaMemsetAsync, cudaStreamCreate, cudaStreamCreateWithFlags, cudaStreamCreateWithPriority,
    cudaStreamDestroy, cudaStreamQuery, cudaStreamSynchronize, cudaStreamWaitEvent,
    cudaStreamBeginCapture, cudaStreamEndCapture, cudaGraphInstantiate, cudaGraphLaunch,
    cudaGraphDestroy, cudaGraphExecDestroy, cudaEventCreate, cudaEventCreateWithFlags,
    cudaEventDestroy, cudaEventRecord, cudaEventQuery, cudaEventSynchronize, cudaEventElapsedTime,
    cudaLaunchHostFunc, cudaFuncSetAttribute, cudaFuncSetCacheConfig,
    cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxPotentialBlockSize;
