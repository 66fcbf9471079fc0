// The classic litmus tests, each a template over how it is ordered and at what scope. Thread i of
// the grid runs program i, so the launch decides whether the programs share a block.
#include <cuda/atomic>

using cuda::thread_scope;

// The last two leave the accesses relaxed, at system scope, and put a fence of the test's scope
// between each thread's two.
enum Ordering { relaxed, acq_rel, seq_cst, fence_acq_rel, fence_seq_cst };

template <Ordering kOrdering, thread_scope kScope>
struct Thread {
  static constexpr bool kFenced = kOrdering >= fence_acq_rel;
  using Cell = cuda::atomic_ref<unsigned, kFenced ? cuda::thread_scope_system : kScope>;

  __device__ static cuda::memory_order order(cuda::memory_order one_way) {
    if (kOrdering == seq_cst) return cuda::memory_order_seq_cst;
    return kOrdering == acq_rel ? one_way : cuda::memory_order_relaxed;
  }
  __device__ void fence() const {
    if (kOrdering == fence_acq_rel) cuda::atomic_thread_fence(cuda::memory_order_acq_rel, kScope);
    if (kOrdering == fence_seq_cst) cuda::atomic_thread_fence(cuda::memory_order_seq_cst, kScope);
  }

  __device__ bool plays(unsigned part) const { return blockIdx.x * blockDim.x + threadIdx.x == part; }
  __device__ const Thread& write(char name, unsigned value) const {
    Cell(memory[name - 'x']).store(value, order(cuda::memory_order_release));
    return *this;
  }
  __device__ const Thread& read(char name, unsigned into) const {
    registers[into] = Cell(memory[name - 'x']).load(order(cuda::memory_order_acquire));
    return *this;
  }
  __device__ const Thread& then() const {
    fence();
    return *this;
  }

  unsigned* memory;  // x and y
  unsigned* registers;
};

template <Ordering kOrdering, thread_scope kScope>
__global__ void message_passing(unsigned* memory, unsigned* registers) {
  const Thread<kOrdering, kScope> t{memory, registers};
  if (t.plays(0)) t.write('x', 1).then().write('y', 1);
  if (t.plays(1)) t.read('y', 0).then().read('x', 1);
}

template <Ordering kOrdering, thread_scope kScope>
__global__ void store_buffering(unsigned* memory, unsigned* registers) {
  const Thread<kOrdering, kScope> t{memory, registers};
  if (t.plays(0)) t.write('x', 1).then().read('y', 0);
  if (t.plays(1)) t.write('y', 1).then().read('x', 1);
}

template <Ordering kOrdering, thread_scope kScope>
__global__ void coherence(unsigned* memory, unsigned* registers) {
  const Thread<kOrdering, kScope> t{memory, registers};
  if (t.plays(0)) t.write('x', 1).then().write('x', 2);
  if (t.plays(1)) t.read('x', 0).then().read('x', 1);
}

template <Ordering kOrdering, thread_scope kScope>
__global__ void write_to_read_causality(unsigned* memory, unsigned* registers) {
  const Thread<kOrdering, kScope> t{memory, registers};
  if (t.plays(0)) t.write('x', 1);
  if (t.plays(1)) t.read('x', 0).then().write('y', 1);
  if (t.plays(2)) t.read('y', 1).then().read('x', 2);
}

template <Ordering kOrdering, thread_scope kScope>
__global__ void independent_reads(unsigned* memory, unsigned* registers) {
  const Thread<kOrdering, kScope> t{memory, registers};
  if (t.plays(0)) t.write('x', 1);
  if (t.plays(1)) t.write('y', 1);
  if (t.plays(2)) t.read('x', 0).then().read('y', 1);
  if (t.plays(3)) t.read('y', 2).then().read('x', 3);
}
