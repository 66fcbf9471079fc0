// Racy and race-free kernels, and accesses to invalid or uninitialized memory.
#include <cuda/atomic>

#include <cassert>
#include <cstdlib>
#include <cstring>

using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;
using BlockFlag = cuda::atomic_ref<unsigned, cuda::thread_scope_block>;

struct Padded {
  char tag;
  double value;
  int unset;
  unsigned flag : 1;
};
struct Account {
  int id;
  int balances[4];
};
__device__ Account accounts[8];
__constant__ unsigned primes[4] = {2, 3, 5, 7};

__global__ void neighbouring_bytes(unsigned* out) {
  reinterpret_cast<unsigned char*>(out)[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

__global__ void byte_in_a_word(unsigned* out) {
  if (blockIdx.x == 0) reinterpret_cast<unsigned char*>(out)[6] = 1;  // here
  if (blockIdx.x == 1) out[9] = out[1];                               // here
}

__global__ void race_on_a_field(unsigned*) {
  accounts[5].balances[2] = threadIdx.x;  // here
}

__global__ void one_of_many_readers_is_not_waited_for(unsigned* out) {
  const unsigned seen = out[0];  // here
  out[8 + threadIdx.x] = seen;
  if (threadIdx.x == 17) return;
  Flag(out[1]).fetch_add(1, cuda::memory_order_release);
  if (threadIdx.x != 0) return;
  while (Flag(out[1]).load(cuda::memory_order_acquire) != blockDim.x - 1) {}
  out[0] = 1;  // here
}

__global__ void all_readers_are_waited_for(unsigned* out) {
  out[8 + threadIdx.x] = out[0];
  Flag(out[1]).fetch_add(1, cuda::memory_order_release);
  if (threadIdx.x != 0) return;
  while (Flag(out[1]).load(cuda::memory_order_acquire) != blockDim.x) {}
  out[0] = 1;
}

__global__ void last_block_resets_the_counter(unsigned* out) {
  if (atomicInc(&out[0], ~0u) == gridDim.x - 1) out[0] = 0;
}

__global__ void reset_after_many_other_writes(unsigned* out) {
  for (unsigned i = 0; i < 3000; ++i) atomicAdd(&out[1 + blockIdx.x], 1u);
  if (atomicInc(&out[0], ~0u) == gridDim.x - 1) out[0] = 0;
}

__global__ void release_then_relaxed_store(unsigned* out) {
  if (blockIdx.x == 0) {
    out[2] = 5;
    Flag(out[1]).store(1, cuda::memory_order_release);
    Flag(out[1]).store(2, cuda::memory_order_relaxed);
  } else {
    while (Flag(out[1]).load(cuda::memory_order_acquire) != 2) {}
    out[0] = out[2];
  }
}

__global__ void release_outlives_many_writes(unsigned* out) {
  if (blockIdx.x == 0) {
    out[2] = 5;
    Flag(out[1]).store(1, cuda::memory_order_release);
  } else if (blockIdx.x == 1) {
    while (Flag(out[1]).load(cuda::memory_order_relaxed) == 0) {}
    for (unsigned i = 0; i < 5000; ++i) atomicAdd(&out[3], 1u);
  } else {
    while (Flag(out[3]).load(cuda::memory_order_relaxed) != 5000) {}
    while (Flag(out[1]).load(cuda::memory_order_acquire) == 0) {}
    out[0] = out[2];
  }
}

__global__ void half_warps_sync_separately(unsigned* out) {
  __shared__ unsigned values[32];
  values[threadIdx.x] = threadIdx.x;
  __syncwarp(threadIdx.x < 16 ? 0xffffu : 0xffff0000u);
  out[threadIdx.x] = values[threadIdx.x ^ 1];
}

__global__ void half_warps_read_across(unsigned* out) {
  __shared__ unsigned values[32];
  values[threadIdx.x] = threadIdx.x;  // here
  __syncwarp(threadIdx.x < 16 ? 0xffffu : 0xffff0000u);
  out[threadIdx.x] = values[threadIdx.x ^ 16];  // here
}

__global__ void no_acquire(unsigned* out) {
  if (blockIdx.x == 0) {
    out[1] = 1;  // here
    Flag(out[0]).store(1, cuda::memory_order_release);
  } else {
    while (Flag(out[0]).load(cuda::memory_order_relaxed) == 0) {}
    out[2] = out[1];  // here
  }
}

__global__ void no_release(unsigned* out) {
  if (blockIdx.x == 0) {
    out[1] = 1;  // here
    Flag(out[0]).store(1, cuda::memory_order_relaxed);
  } else {
    while (Flag(out[0]).load(cuda::memory_order_acquire) == 0) {}
    out[2] = out[1];  // here
  }
}

__global__ void narrow_fence(unsigned* out) {
  if (blockIdx.x == 0) {
    out[1] = 1;  // here
    __threadfence_block();
    Flag(out[0]).store(1, cuda::memory_order_relaxed);
  } else {
    while (Flag(out[0]).load(cuda::memory_order_acquire) == 0) {}
    out[2] = out[1];  // here
  }
}

__global__ void stale_data(unsigned* out) {
  if (blockIdx.x == 0) {
    Flag(out[1]).store(42, cuda::memory_order_relaxed);
    Flag(out[0]).store(1, cuda::memory_order_relaxed);
  } else {
    while (Flag(out[0]).load(cuda::memory_order_acquire) == 0) {}
    assert(Flag(out[1]).load(cuda::memory_order_relaxed) == 42);  // here
  }
}

__global__ void stale_data_after_release(unsigned* out) {
  if (blockIdx.x == 0) {
    Flag(out[1]).store(42, cuda::memory_order_relaxed);
    Flag(out[0]).store(1, cuda::memory_order_release);
  } else {
    while (Flag(out[0]).load(cuda::memory_order_relaxed) == 0) {}
    assert(Flag(out[1]).load(cuda::memory_order_relaxed) == 42);  // here
  }
}

__global__ void moves_tokens(unsigned* out) {
  unsigned held = 3;
  for (unsigned round = 0; round < 12; ++round) {
    const unsigned hash = (blockIdx.x * 7 + threadIdx.x + round) * 0x9e3779b9u;
    atomicAdd(&out[hash >> 30], held);
    atomicAdd(&out[4], 1u);
    if (round % 5 == 4) __syncthreads();
    held = atomicExch(&out[hash >> 28 & 3], 0u);
  }
  atomicAdd(&out[0], held);
}

__global__ void copies_a_partly_initialized_struct(unsigned* out) {
  __shared__ Padded from, to;
  from.tag = from.flag = 1;
  from.value = 2;
  __syncthreads();
  to = from;
  __syncthreads();
  const Padded local = to;
  __syncthreads();
  from = local;
  out[0] = local.tag + local.value + primes[out[1] + 3];
}

__global__ void reads_what_the_last_block_wrote(unsigned* out) {
  __shared__ unsigned value;
  if (blockIdx.x < gridDim.x - 1) value = 1;
  __syncthreads();
  atomicAdd(&out[0], value);  // here
}

__global__ void overruns_shared_through_a_pointer(unsigned* out) {
  __shared__ unsigned first[32], second[32];
  unsigned* array = out[0] ? second : first;
  array[threadIdx.x + 1] = 1;  // here
}

__global__ void overruns_dynamic_shared(unsigned*) {
  extern __shared__ unsigned words[];
  words[threadIdx.x] = 1;  // here
}

__global__ void writes_before_the_buffer(unsigned* out) {
  out[static_cast<int>(threadIdx.x) - 1] = 1;  // here
}

__global__ void oversized_memset(unsigned* out) {
  memset(out + 1000, 0, 100 + out[0]);  // here
}

__global__ void uses_after_free(unsigned* out) {
  auto* block = static_cast<unsigned*>(malloc(16));
  block[1] = 1;
  free(block);
  out[0] = block[1];  // here
}

__global__ void keeps_many_heap_blocks(unsigned* out) {
  for (unsigned round = 0; round < 3; ++round) {
    auto* block = new unsigned[1 + threadIdx.x % 40];
    block[threadIdx.x % 40] = threadIdx.x;
    __syncthreads();
    atomicAdd(out, block[threadIdx.x % 40] == threadIdx.x);
    if (round != 0) delete[] block;
  }
}

__global__ void overruns_a_late_heap_block(unsigned* out) {
  unsigned* block = nullptr;
  for (unsigned i = 0; i < 5000; ++i) *(block = static_cast<unsigned*>(malloc(16))) = 1;
  *static_cast<unsigned*>(malloc(16)) = 1;
  out[1] = block[out[0] + 4];  // here
}

__global__ void frees_during_a_read(unsigned* out) {
  __shared__ unsigned* block;
  if (threadIdx.x == 0) *(block = static_cast<unsigned*>(malloc(4))) = 1;
  __syncthreads();
  if (threadIdx.x == 1) {
    out[1] = *block;  // here
    atomicExch(&out[0], 1u);
  } else {
    while (atomicAdd(&out[0], 0u) == 0) {}
    free(block);  // here
  }
}

__global__ void loads_a_misaligned_vector(unsigned* out) {
  out[8] = reinterpret_cast<const uint4*>(out + 1 + out[0])->x;  // here
}

__global__ void updates_the_hosts_word(unsigned* out) { atomicAdd_system(&out[0], 1u); }
