// Counts weak outcomes between threads of different blocks: nvcc -O2 -arch=native litmus.cu
#include <cuda/atomic>

#include <cstdio>
#include <vector>

enum Shape { kMessagePassing, kStoreBuffering, kLoadBuffering, kReadCoherence };
enum Fence { kNone, kBlock, kDeviceAcqRel, kDeviceSc };
constexpr unsigned kBlocks = 256, kThreads = 256, kPairs = kBlocks * kThreads, kRuns = 1500;

template <Fence F>
__device__ void fence() {
  if (F == kBlock) __threadfence_block();
  if (F == kDeviceAcqRel) cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_device);
  if (F == kDeviceSc) __threadfence();
}

template <Shape S, Fence F>
__device__ void run_role(unsigned role, volatile unsigned* x, volatile unsigned* y, unsigned* observed) {
  unsigned a = 0, b = 0;
  if (S == kMessagePassing) {
    if (role == 0) *x = 1, fence<F>(), *y = 1;
    else a = *y, fence<F>(), b = *x, observed[0] = a, observed[1] = !b;
  } else if (S == kStoreBuffering) {
    *(role ? y : x) = 1, fence<F>(), observed[role] = !*(role ? x : y);
  } else if (S == kLoadBuffering) {
    a = *(role ? y : x), fence<F>(), *(role ? x : y) = 1, observed[role] = a;
  } else {
    if (role == 0) *x = 1;
    else a = *x, fence<F>(), b = *x, observed[0] = a, observed[1] = !b;
  }
}

// One trial in two blocks, for the simulator. The outcome is weak if both `observed` are nonzero.
template <Shape S, Fence F>
__global__ void run_pair(unsigned* memory, unsigned* observed) {
  run_role<S, F>(blockIdx.x, memory, memory + 8, observed);
}

#ifdef __NVCC__
// Each thread runs one role of two different pairs; x and y are scattered to vary the timing.
template <Shape S, Fence F>
__global__ void run_pairs(unsigned* memory, unsigned* observed, unsigned run) {
  unsigned t = blockIdx.x * kThreads + threadIdx.x, shift = (1 + run % (kBlocks - 1)) * kThreads;
  for (unsigned round = 0; round < 2; ++round) {
    unsigned role = round ^ ((blockIdx.x ^ run) & 1), pair = (t + role * shift) % kPairs;
    unsigned x = run & 2 ? pair : pair * 419 % kPairs, y = run & 4 ? pair : pair * 1031 % kPairs;
    run_role<S, F>(role, memory + 8 * x, memory + 8 * (kPairs + y), observed + 2 * pair);
  }
}

__global__ void count_weak_outcomes(const unsigned* observed, unsigned long long* weak) {
  unsigned pair = blockIdx.x * kThreads + threadIdx.x;
  if (observed[2 * pair] && observed[2 * pair + 1]) atomicAdd(weak, 1ull);
}

template <Shape S, Fence F>
void measure(unsigned* memory, unsigned* observed, unsigned long long* weak) {
  cudaMemset(weak, 0, 8);
  for (unsigned run = 0; run < kRuns; ++run) {
    cudaMemsetAsync(memory, 0, 64 * kPairs);
    run_pairs<S, F><<<kBlocks, kThreads>>>(memory, observed, run);
    count_weak_outcomes<<<kBlocks, kThreads>>>(observed, weak);
  }
  unsigned long long total;
  cudaError_t error = cudaMemcpy(&total, weak, 8, cudaMemcpyDeviceToHost);
  error ? std::printf(" %s", cudaGetErrorString(error)) : std::printf(" %14llu", total);
}

template <Shape S>
void print_row(const char* name, unsigned* memory, unsigned* observed, unsigned long long* weak) {
  std::printf("%-16s", name);
  measure<S, kNone>(memory, observed, weak), measure<S, kBlock>(memory, observed, weak);
  measure<S, kDeviceAcqRel>(memory, observed, weak), measure<S, kDeviceSc>(memory, observed, weak);
  std::printf("\n");
}

int main() {
  unsigned *memory, *observed;
  unsigned long long* weak;
  cudaMalloc(&memory, 64 * kPairs), cudaMalloc(&observed, 8 * kPairs), cudaMalloc(&weak, 8);
  std::printf("weak outcomes in %u trials\n%-16s %14s %14s %14s %14s\n", kPairs * kRuns, "",
              "no fence", "block", "device acq_rel", "__threadfence");
  print_row<kMessagePassing>("message passing", memory, observed, weak);
  print_row<kStoreBuffering>("store buffering", memory, observed, weak);
  print_row<kLoadBuffering>("load buffering", memory, observed, weak);
  print_row<kReadCoherence>("read coherence", memory, observed, weak);
}
#endif
