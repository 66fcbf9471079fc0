// Terminating and infinite loops.
#include <cooperative_groups.h>
#include <cuda/atomic>

using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

__global__ void spin_lock(unsigned* out) {
  while (atomicCAS(&out[1], 0u, 1u) != 0) {}
  __threadfence();
  out[0] += 1;
  __threadfence();
  atomicExch(&out[1], 0u);
}

__global__ void exchange_lock(unsigned* out) {
  while (Flag(out[1]).exchange(1, cuda::memory_order_acquire) != 0) __nanosleep(20);
  out[0] += 1;
  Flag(out[1]).store(0, cuda::memory_order_release);
}

__global__ void bounded_retry(unsigned* out) {
  unsigned tries = 0;
  while (Flag(out[1]).load() == 0 && tries < 100000) ++tries;
  out[0] = tries;
}

__global__ void retry_counted_in_memory(unsigned* out) {
  while (Flag(out[1]).load(cuda::memory_order_relaxed) == 0 && ++out[0] < 5000) {}
}

__global__ void another_thread_counts(unsigned* out) {
  __shared__ bool done;
  for (unsigned round = 0;;) {
    if (threadIdx.x == 0) done = Flag(out[1]).load(cuda::memory_order_relaxed) != 0;
    __syncthreads();
    if (__syncthreads_or(done || (threadIdx.x == 1 && ++round == 3000))) break;
  }
  if (threadIdx.x == 0) out[0] = 1;
}

__global__ void timeout(unsigned* out) {
  const long long start = clock64();
  while (Flag(out[1]).load() == 0 && clock64() - start < 5'000'000'000) {}
  out[0] = 1;
}

__global__ void count_while_waiting_for_the_last_block(unsigned* out) {
  if (blockIdx.x == gridDim.x - 1) Flag(out[0]).store(1);
  unsigned spins = 0;
  while (Flag(out[0]).load(cuda::memory_order_relaxed) == 0) ++spins;
  if (spins == ~0u) out[1] = spins;
}

__global__ void write_while_waiting_for_the_last_block(unsigned* out) {
  if (blockIdx.x == gridDim.x - 1) atomicExch(&out[0], 1u);
  while (atomicAdd(&out[0], 0u) == 0) atomicAdd(&out[1], 1u);
}

__global__ void all_increment_and_poll(unsigned* out) {
  atomicAdd(&out[0], 1u);
  while (*static_cast<volatile unsigned*>(out) < gridDim.x) {}
}

__global__ void spin_forever(unsigned* out) {
  if (threadIdx.x == 0) atomicExch(&out[3], 7u);
  while (atomicAdd(&out[3], 0u) != 8) {}  // here
}

__global__ void back_off_forever(unsigned* out) {
  unsigned pause = 8;
  while (Flag(out[0]).load() + Flag(out[1]).load() + Flag(out[2]).load() == 0) {  // here
    __nanosleep(pause);
    if (pause < 1024) pause *= 2;
  }
}

__global__ void scan_flags_forever(unsigned* out) {
  for (unsigned i = 0; Flag(out[i]).load(cuda::memory_order_relaxed) == 0; i = (i + 1) % 100) {}  // here
}

__global__ void poll_through_a_barrier_forever(unsigned* out) {
  while (!__syncthreads_or(threadIdx.x == 0 && Flag(out[0]).load() != 0)) {}  // here
}

__global__ void barriers_forever(unsigned* out) {
  while (out[0] == 0) __syncthreads();  // here
}

__global__ void plain_spin(unsigned* out) {
  while (out[0] == 0) {}  // here
}

__global__ void plain_spin_with_a_writer(unsigned* out) {
  if (blockIdx.x == 1) out[0] = 1;  // here
  while (out[0] == 0) {}            // here
}

__global__ void count_forever(unsigned* out) {
  unsigned long long spins = 0;
  while (Flag(out[0]).load(cuda::memory_order_relaxed) == 0) ++spins;
  out[1] = spins;
}

__global__ void shuffle_against_a_barrier(unsigned* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_sync(~0u, 1, 0);  // here
  __syncthreads();                                                  // here
}

__global__ void block_exits_before_a_grid_barrier(unsigned*) {
  if (blockIdx.x == 1) return;
  cooperative_groups::this_grid().sync();  // here
}

__global__ void shuffles_forever(unsigned* out) {
  __syncthreads();
  for (unsigned delta = 16; delta >= out[0]; delta /= 2)
    __shfl_down_sync(~0u, 0, delta);  // here
}

__global__ void traverses_a_cycle(unsigned* out) {
  if (threadIdx.x < 7) out[threadIdx.x] = (threadIdx.x + 1) % 7;
  __syncthreads();
  for (unsigned node = threadIdx.x % 7; node != 7;) node = out[node];  // here
}
