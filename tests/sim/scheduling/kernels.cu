// Each kernel takes zeroed words.
#include <cuda/atomic>
using Word = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

// out[0..2) is the memory, out[2..6) has what each thread read, and out[8..) has each thread's three
// instructions. The threads of a block synchronize before the instruction that out[7] names.
__global__ void interpret(unsigned* out) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned observed = 0;
  for (unsigned i = 0; i < 3; ++i) {
    if (out[7] == i) out[6] != 0 ? __syncwarp(3) : __syncthreads();
    const unsigned instruction = out[8 + 3 * thread + i];
    unsigned* word = &out[instruction % 2];
    switch (instruction / 2) {
      case 1: observed = 10 * observed + Word(*word).load(cuda::memory_order_relaxed); break;
      case 2: Word(*word).store(thread + 1, cuda::memory_order_relaxed); break;
      case 3: observed = 10 * observed + atomicAdd(word, 1); break;
      case 4: observed = 10 * observed + atomicCAS(word, 0, 5); break;
      case 5: observed = 10 * observed + Word(*word).load(cuda::memory_order_acquire); break;
      case 6: Word(*word).store(thread + 1, cuda::memory_order_release); break;
      case 7: __threadfence(); break;
    }
  }
  out[2 + thread] = observed;
}

// The first thread of each block takes a lock, and records its position in the queue.
__global__ void queue_for_a_lock(unsigned* out) {
  __syncthreads();
  if (threadIdx.x == 0) {
    while (atomicCAS(&out[4], 0, 1) != 0) {}
    __threadfence();
    out[blockIdx.x] = ++out[5];
    __threadfence();
    atomicExch(&out[4], 0);
  }
  __syncthreads();
}

__global__ void active_lanes(unsigned* out) { out[threadIdx.x] = __activemask(); }

__global__ void take_a_ticket(unsigned* out) { out[blockIdx.x] = atomicAdd(&out[7], 1); }

// In these two, all wait for the last thread, in loops that never look idle.
__global__ void spin_and_write(unsigned* out) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1) atomicOr(&out[0], 1);
  while (atomicAdd(&out[0], 2) % 2 == 0) {}
  atomicAdd(&out[1], 1);
}

__global__ void spin_and_count(unsigned* out) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == blockDim.x - 1) atomicOr(&out[0], 1);
  unsigned tries = 0;
  while (Word(out[0]).load(cuda::memory_order_relaxed) == 0) ++tries;
  atomicMax(&out[2], tries);
  atomicAdd(&out[1], 1);
}

// Its result depends on the order of every step.
__global__ void mix_atomics(unsigned* out) {
  for (unsigned round = 0; round < out[7]; ++round) {
    const unsigned old = Word(out[0]).load(cuda::memory_order_relaxed);
    atomicAdd(&out[1], old * (threadIdx.x + 1));
    atomicExch(&out[0], old * 31 + blockIdx.x + threadIdx.x + 1);
    if (round % 4 == 0) __syncthreads();
  }
}

// The fences order the two accesses if block 0's comes first, and nothing enforces that.
__global__ void race_behind_fences(unsigned* out) {
  if (blockIdx.x == 0) out[0] = 1;
  __threadfence();
  if (blockIdx.x == 1) out[1] = out[0];
}
