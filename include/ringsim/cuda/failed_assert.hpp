// Reports a failed assert on a GPU to the host. The CUDA backend includes this header first.
//
// CUDA's assert only prints to standard error. This one writes a record to mapped memory, from
// which the host creates a finding, and then traps.
#pragma once

namespace ring::hardware {

struct FailedAssert {
  static constexpr unsigned kTextBytes = 1024;

  unsigned complete;  // written last
  unsigned line;
  unsigned long long block, thread;  // linear indices
  char expression[kTextBytes];
  char file[kTextBytes];
};

}  // namespace ring::hardware

#ifdef __CUDACC__
#include <assert.h>

extern "C" {
__device__ ring::hardware::FailedAssert* ringsim_failed_assert;  // set by the host
__device__ unsigned ringsim_assert_claimed;
}

namespace ring::hardware {

__device__ inline void copy_text(char* to, const char* from) {
  for (unsigned i = 0; i + 1 < FailedAssert::kTextBytes && from[i] != 0; ++i) to[i] = from[i];
}

[[noreturn]] __host__ __device__ inline void fail_assert(const char* expression, const char* file,
                                                         unsigned line, const char* function) {
#ifdef __CUDA_ARCH__
  if (atomicExch(&ringsim_assert_claimed, 1) == 0) {
    FailedAssert& record = *ringsim_failed_assert;
    record.line = line;
    record.block = blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
    record.thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    copy_text(record.expression, expression);
    copy_text(record.file, file);
    __threadfence_system();
    *static_cast<volatile unsigned*>(&record.complete) = 1;
    __threadfence_system();
    __trap();
  }
  for (;;) __nanosleep(1000000);  // until the first thread's trap
#else
  __assert_fail(expression, file, line, function);
#endif
}

}  // namespace ring::hardware

// The C library's assert macro calls this.
#define __assert_fail ::ring::hardware::fail_assert
#endif
