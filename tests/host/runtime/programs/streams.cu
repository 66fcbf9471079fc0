// Cases with one host thread. exec_test.cpp describes the comments that state each verdict.
#include <cuda/atomic>

#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "cases.hpp"

__device__ int device_counter = 5;
__device__ int host_only_variable[2] = {1, 2};
__constant__ int coefficients[4];
__managed__ int managed_total = 100;

__global__ void fill(int* values, int value) { values[threadIdx.x] = value; }  // fill
__global__ void add_one(int* values) { values[threadIdx.x] += 1; }  // add_one
__global__ void print_value(const int* value) { printf("device %d\n", *value); }
__global__ void use_variables() { managed_total += ++device_counter * coefficients[2]; }
__global__ void count_atomically(int* counter) { atomicAdd_system(counter, 1); }  // count_atomically
__global__ void wait_for_flag(volatile int* flag) {
  while (*flag == 0) {}  // wait_for_flag
}
__global__ void set_flag(volatile int* flag) { *flag = 1; }  // set_flag
__global__ void __launch_bounds__(64) use_shared(int* output) {
  extern __shared__ int dynamic[];
  dynamic[20000] = 3;
  *output = dynamic[20000];
}
__global__ void get_cluster_size(int* output) {
  if (blockIdx.x == 0) *output = __clusterSizeInBlocks();
}

static int* allocate_device(int count = 4) {
  int* buffer;
  CHECK_CUDA(cudaMalloc(&buffer, count * sizeof(int)));
  return buffer;
}

static int* allocate_pinned() {
  int* pinned;
  CHECK_CUDA(cudaMallocHost(&pinned, 4 * sizeof(int)));
  memset(pinned, 0, 4 * sizeof(int));
  return pinned;
}

static cudaStream_t create_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

static int read_device(const int* address) {
  int value;
  CHECK_CUDA(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
  return value;
}

// expect: pass
CASE(the_legacy_stream_orders_blocking_streams) {
  int* values = allocate_device();
  fill<<<1, 4, 0, create_stream(cudaStreamDefault)>>>(values, 1);
  add_one<<<1, 4>>>(values);
  add_one<<<1, 4, 0, cudaStreamPerThread>>>(values);
  CHECK(read_device(values) == 3);
}

// expect: data-race at fill, add_one; says No stream or event orders the launches
CASE(two_blocking_streams_are_unordered) {
  int* values = allocate_device();
  cudaMemset(values, 0, 16);
  fill<<<1, 4, 0, create_stream(cudaStreamDefault)>>>(values, 1);
  add_one<<<1, 4, 0, create_stream(cudaStreamDefault)>>>(values);
  cudaDeviceSynchronize();
}

// expect: pass
CASE(an_event_orders_two_streams) {
  int* values = allocate_device();
  const cudaStream_t first = create_stream(), second = create_stream();
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  fill<<<1, 4, 0, first>>>(values, 1);
  cudaEventRecord(start, first);
  cudaStreamWaitEvent(second, start);
  add_one<<<1, 4, 0, second>>>(values);
  cudaEventRecord(end, second);
  while (cudaEventQuery(end) == cudaErrorNotReady) {}
  CHECK_CUDA(cudaGetLastError());
  float milliseconds = 0;
  CHECK_CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(milliseconds > 0 && read_device(values) == 2);
}

// expect: data-race at upload, overwrite; says pinned was allocated at streams.cu
CASE(the_host_overwrites_the_source_of_a_copy) {
  int* pinned = allocate_pinned();
  cudaMemcpyAsync(allocate_device(), pinned, 16, cudaMemcpyHostToDevice);  // upload
  pinned[1] = 5;  // overwrite
  cudaDeviceSynchronize();
}

// expect: pass
CASE(a_pageable_source_is_staged) {
  int source[4] = {7}, *values = allocate_device();
  cudaMemcpyAsync(values, source, 16, cudaMemcpyHostToDevice);
  source[0] = 8;
  CHECK(read_device(values) == 7);
}

// expect: data-race at add_one, early_read
CASE(the_host_reads_managed_memory_between_two_kernels) {
  int* managed;
  cudaMallocManaged(&managed, 16);
  memset(managed, 0, 16);
  add_one<<<1, 4>>>(allocate_pinned());
  add_one<<<1, 4>>>(managed);
  std::printf("%d\n", managed[2]);  // early_read
  cudaDeviceSynchronize();
}

// expect: pass
CASE(atomics_on_managed_memory_include_the_host) {
  int* counter;
  cudaMallocManaged(&counter, 4);
  CHECK(std::sscanf("0", "%d", counter) == 1);
  count_atomically<<<1, 8>>>(counter);
  __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
  cudaDeviceSynchronize();
  CHECK(*counter == 9);
}

// expect: data-race at count_atomically, host_update; says PCIe
CASE(atomics_on_pinned_memory_exclude_the_host) {
  int* counter = allocate_pinned();
  count_atomically<<<1, 8>>>(counter);
  __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);  // host_update
  cudaDeviceSynchronize();
}

// expect: uninitialized-read at add_one
CASE(managed_memory_starts_uninitialized) {
  int* managed;
  cudaMallocManaged(&managed, 16);
  add_one<<<1, 4>>>(managed);
  cudaDeviceSynchronize();
}

// expect: data-race at fill, registered_read
CASE(registered_memory_is_checked) {
  std::vector<int> values(4);
  CHECK_CUDA(cudaHostRegister(values.data(), 16, cudaHostRegisterMapped));
  fill<<<1, 4>>>(values.data(), 2);
  std::printf("%d\n", values[0]);  // registered_read
  CHECK_CUDA(cudaHostUnregister(values.data()));
}

// expect: out-of-bounds at device_write; says That is device memory
CASE(the_host_writes_device_memory) {
  allocate_device()[0] = 1;  // device_write
}

// expect: out-of-bounds at fill; says pageable host memory
CASE(a_kernel_writes_pageable_memory) {
  std::vector<int> values(4);
  fill<<<1, 4>>>(values.data(), 1);
  cudaDeviceSynchronize();
}

// expect: out-of-bounds at fill; says past the end
CASE(a_kernel_is_checked_after_the_program_exits) { fill<<<1, 5>>>(allocate_device(), 1); }

// expect: pass
CASE(a_resident_kernel_at_exit_is_no_hang) { wait_for_flag<<<1, 1>>>(allocate_pinned()); }

// expect: out-of-bounds at fill; says freed
CASE(stream_ordered_memory_is_used_after_its_free) {
  int* values;
  cudaMallocAsync(&values, 16, 0);
  cudaFreeAsync(values, 0);
  fill<<<1, 4>>>(values, 1);
  cudaDeviceSynchronize();
}

// expect: hang at implicit_wait, wait_for_flag; says synchronizes implicitly
CASE(cuda_free_waits_for_a_resident_kernel) {
  int *flag = allocate_pinned(), *other = allocate_device();
  wait_for_flag<<<1, 1>>>(flag);
  cudaFree(other);  // implicit_wait
  *static_cast<volatile int*>(flag) = 1;
}

// expect: hang at wait_for_flag; says set_flag (streams.cu
CASE(a_kernel_waits_for_a_later_one_in_its_stream) {
  int* flag = allocate_pinned();
  wait_for_flag<<<1, 1>>>(flag);
  set_flag<<<1, 1>>>(flag);
  cudaDeviceSynchronize();
}

// expect: hang at host_poll; says which is 0
CASE(the_host_polls_a_flag_that_nothing_sets) {
  volatile int* flags = allocate_pinned();
  set_flag<<<1, 1>>>(flags);
  while (flags[1] == 0) std::this_thread::sleep_for(std::chrono::microseconds(10));  // host_poll
}

// expect: pass
CASE(a_poll_that_gives_up_is_no_hang) {
  volatile int* flag = allocate_pinned();
  for (int count = 0; count < 3000 && *flag == 0; ++count) {}
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (*flag == 0 && std::chrono::steady_clock::now() < deadline) {}
}

// expect: data-race at set_flag, plain_poll
CASE(the_host_polls_with_plain_reads) {
  int* flag = allocate_pinned();
  set_flag<<<1, 1>>>(flag);
  while (*flag == 0) {}  // plain_poll
}

// expect: pass
CASE(variables_are_shared_by_kernels_and_copies) {
  const int values[4] = {0, 0, 3, 0};
  CHECK_CUDA(cudaMemcpyToSymbol(coefficients, values, sizeof values));
  managed_total += 1;
  use_variables<<<1, 1>>>();
  int counter = 0, second = 0;
  CHECK_CUDA(cudaMemcpyFromSymbol(&counter, device_counter, sizeof counter));
  CHECK_CUDA(cudaMemcpyFromSymbol(&second, host_only_variable, sizeof second, sizeof second));
  CHECK(counter == 6 && second == 2 && managed_total == 119);
  CHECK(cudaMemcpyToSymbol(coefficients, values, sizeof values, 4) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyToSymbol(values, values, 4) == cudaErrorInvalidSymbol);
}

// expect: pass
CASE(pitched_copies_keep_their_rows) {
  char source[2][2][3] = {{"ab", "cd"}, {"ef", "gh"}}, result[4][2];
  const cudaExtent extent = make_cudaExtent(3, 2, 2);
  cudaMemcpy3DParms copy{};
  CHECK_CUDA(cudaMalloc3D(&copy.dstPtr, extent));
  copy.srcPtr = make_cudaPitchedPtr(source, 3, 3, 2);
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK_CUDA(cudaMemcpy3D(&copy));
  CHECK_CUDA(cudaMemset2D(copy.dstPtr.ptr, copy.dstPtr.pitch, 'x', 1, 2));
  CHECK_CUDA(cudaMemcpy2D(result, 2, copy.dstPtr.ptr, copy.dstPtr.pitch, 2, 4, cudaMemcpyDeviceToHost));
  CHECK(std::string(result[0], 8) == "xbxdefgh");
}

// expect: pass
CASE(errors_are_returned_as_by_the_real_runtime) {
  int *values = allocate_device(), host[8];
  fill<<<1, 2000>>>(values, 1);
  CHECK(cudaPeekAtLastError() == cudaErrorInvalidConfiguration);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration && cudaGetLastError() == cudaSuccess);
  CHECK(cudaMemcpy(host, values, 32, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  CHECK(cudaMemcpy(host, values, 4, cudaMemcpyKind(9)) == cudaErrorInvalidMemcpyDirection);
  CHECK(cudaFree(host) == cudaErrorInvalidValue && cudaFreeHost(values) == cudaErrorInvalidValue);
  CHECK(cudaMalloc(&values, size_t{1} << 50) == cudaErrorMemoryAllocation);
  CHECK(cudaSetDevice(1) == cudaErrorInvalidDevice);
  CHECK(cudaHostUnregister(host) == cudaErrorHostMemoryNotRegistered);
  const cudaStream_t stream = create_stream();
  cudaStreamDestroy(stream);
  CHECK(cudaStreamSynchronize(stream) == cudaErrorInvalidResourceHandle);
  CHECK(std::string(cudaGetErrorName(cudaGetLastError())) == "cudaErrorInvalidResourceHandle");
  void* arguments[] = {&values};
  CHECK(cudaLaunchCooperativeKernel(add_one, 5000, 1, arguments) == cudaErrorCooperativeLaunchTooLarge);
}

// expect: pass
CASE(launch_attributes_take_effect) {
  int* output = allocate_device();
  use_shared<<<1, 1, 100000>>>(output);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK_CUDA(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  use_shared<<<1, 1, 100000>>>(output);
  CHECK(read_device(output) == 3);
  int block_count = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&block_count, use_shared, 64, 100000);
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, use_shared);
  CHECK(block_count == 2 && attributes.maxThreadsPerBlock == 64 && attributes.ptxVersion == 90 &&
        attributes.maxDynamicSharedSizeBytes == 100000);

  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t configuration{.gridDim = 4, .blockDim = 1, .attrs = &cluster, .numAttrs = 1};
  CHECK_CUDA(cudaLaunchKernelEx(&configuration, get_cluster_size, output));
  CHECK(read_device(output) == 2);
  configuration.gridDim = 3;
  CHECK(cudaLaunchKernelEx(&configuration, get_cluster_size, output) == cudaErrorInvalidClusterSize);
}

// expect: pass
CASE(the_device_is_an_h100) {
  static_assert(sizeof(cudaDeviceProp) == 1008 && sizeof(cudaFuncAttributes) == 144);
  cudaDeviceProp device;
  CHECK_CUDA(cudaGetDeviceProperties(&device, 0));
  CHECK(device.major == 9 && device.minor == 0 && device.multiProcessorCount == 132);
  CHECK(device.warpSize == 32 && device.maxGridSize[2] == 65535 && device.canMapHostMemory == 1);
  CHECK(device.concurrentKernels == 1 && device.maxThreadsPerMultiProcessor == 2048);
  CHECK(device.sharedMemPerMultiprocessor == 228 << 10 && device.sharedMemPerBlockOptin == 227 << 10);
  CHECK(device.managedMemory == 1 && device.pageableMemoryAccess == 0 && device.cooperativeLaunch == 1);
  CHECK(device.maxBlocksPerMultiProcessor == 32 && device.clusterLaunch == 1 && device.ipcEventSupported == 0);
  cudaPointerAttributes pointer;
  cudaPointerGetAttributes(&pointer, allocate_pinned() + 1);
  CHECK(pointer.type == cudaMemoryTypeHost && pointer.hostPointer == pointer.devicePointer);
}

// expect: expectation at failed_exit; says returned 7
CASE(a_nonzero_status_is_a_finding) {
  std::exit(7);  // failed_exit
}

// expect: crash at null_write; says SIGSEGV
CASE(a_fatal_signal_is_a_crash) {
  volatile int* volatile pointer = nullptr;
  *pointer = 1;  // null_write
}

// The cases from here on have their own tests.

CASE(print_input) {
  std::string word;
  std::cin >> word;
  CHECK(word == "input");
  int* value = allocate_device();
  fill<<<1, 1>>>(value, 4);
  print_value<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  std::cerr << "host " << word << '\n';
}

CASE(fail_if_the_kernel_is_first) {
  volatile int* flag = allocate_pinned();
  set_flag<<<1, 1>>>(flag);
  CHECK(*flag == 0);
}

CASE(launch_many) {
  const int count = std::atoi(std::getenv("LAUNCH_COUNT"));
  for (int index = 0; index < count; ++index) fill<<<1, 4, 0, create_stream()>>>(allocate_device(), 1);
  cudaDeviceSynchronize();
}
