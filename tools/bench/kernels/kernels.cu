// Kernels that stress the checkers in other ways than the workloads do. Each takes (in, out, n), and
// keeps its scratch space after its result in `out`.
#include <cooperative_groups.h>
#include <cuda/atomic>

template <class T>
using Cell = cuda::atomic_ref<T, cuda::thread_scope_device>;
constexpr unsigned kAll = 0xffffffffu;

__device__ unsigned scatter(unsigned value) { return value * 2654435761u; }

// Five threads read each word. An n-by-n torus, in 16x16 blocks.
__global__ void stencil(const unsigned* in, unsigned* out, unsigned n) {
  unsigned x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  out[y * n + x] = 4 * in[y * n + x] + in[y * n + (x + 1) % n] + in[y * n + (x + n - 1) % n] +
                   in[(y + 1) % n * n + x] + in[(y + n - 1) % n * n + x];
}

// Breadth-first search on a cooperative grid: scattered atomics, and two grid barriers a level.
// There are n vertices with four edges each. out[v] becomes one more than v's distance from 0.
__global__ void graph_search(const unsigned* in, unsigned* out, unsigned n) {
  auto grid = cooperative_groups::this_grid();
  unsigned *queue = out + n, *length = out + 2 * n;
  if (grid.thread_rank() == 0) out[0] = 1, *length = 1;
  for (unsigned begin = 0, depth = 2;; ++depth) {
    grid.sync();
    unsigned end = *length;
    grid.sync();
    if (begin == end) return;
    for (unsigned at = begin + grid.thread_rank(); at < end; at += grid.size())
      for (unsigned edge = 0; edge < 4; ++edge) {
        unsigned next = (scatter(in[4 * queue[at] + edge] + 1) >> 8) % n;
        if (atomicCAS(&out[next], 0, depth) == 0) queue[atomicAdd(length, 1)] = next;
      }
    begin = end;
  }
}

// The sum of this thread's value and those before it, in a block of 256.
__device__ unsigned block_scan(unsigned value) {
  __shared__ unsigned per_warp[8];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (unsigned delta = 1; delta < 32; delta *= 2) {
    unsigned below = __shfl_up_sync(kAll, value, delta);
    if (lane >= delta) value += below;
  }
  if (lane == 31) per_warp[warp] = value;
  __syncthreads();
  for (unsigned earlier = 0; earlier < warp; ++earlier) value += per_warp[earlier];
  return value;
}

// A single-pass scan. Each block publishes its own sum, looks back over its predecessors' until it
// meets a whole prefix, and publishes that: a chain of releases and acquires through every block.
__global__ void look_back_scan(const unsigned* in, unsigned* out, unsigned n) {
  enum { kNothing, kOwnSum, kPrefix };
  __shared__ unsigned base;
  unsigned *state = out + n, *own = state + gridDim.x, *prefix = own + gridDim.x;
  unsigned block = blockIdx.x, i = block * 256 + threadIdx.x, sum = block_scan(in[i]);
  if (threadIdx.x == 255) {
    own[block] = sum;
    Cell<unsigned>(state[block]).store(kOwnSum, cuda::memory_order_release);
    unsigned before = 0, seen = kNothing;
    for (unsigned other = block; other-- > 0 && seen != kPrefix;) {
      do seen = Cell<unsigned>(state[other]).load(cuda::memory_order_acquire);
      while (seen == kNothing);
      before += seen == kPrefix ? prefix[other] : own[other];
    }
    prefix[block] = before + sum;
    Cell<unsigned>(state[block]).store(kPrefix, cuda::memory_order_release);
    base = before;
  }
  __syncthreads();
  out[i] = base + sum;
}

// Every thread acquires one lock repeatedly.
__global__ void spin_lock(const unsigned* in, unsigned* out, unsigned n) {
  unsigned* lock = out + 1;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    out[0] += in[i];
    __threadfence();
    atomicExch(lock, 0);
  }
}

// Each block of 256 sorts its keys, five bits a pass, ranking them with warp matches.
__global__ void radix_sort(const unsigned* in, unsigned* out, unsigned) {
  __shared__ unsigned keys[256], counts[256];  // counts[digit][warp]
  unsigned t = threadIdx.x, i = blockIdx.x * 256 + t, key = scatter(in[i]);
  for (unsigned shift = 0; shift < 32; shift += 5) {
    counts[t] = 0;
    __syncthreads();
    unsigned digit = key >> shift & 31, bucket = digit * 8 + t / 32;
    unsigned peers = __match_any_sync(kAll, digit), rank = __popc(peers & ((1u << t % 32) - 1));
    if (rank == 0) counts[bucket] = __popc(peers);
    __syncthreads();
    unsigned count = counts[t];
    counts[t] = block_scan(count) - count;
    __syncthreads();
    keys[counts[bucket] + rank] = key;
    __syncthreads();
    key = keys[t];
  }
  out[i] = key;
}

// Four threads share each word that is read, and each that is written. n counts bytes.
__global__ void byte_wide(const unsigned* in, unsigned* out, unsigned n) {
  auto* from = reinterpret_cast<const unsigned char*>(in);
  auto* to = reinterpret_cast<unsigned char*>(out);
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    to[i ^ 3] = ~from[i];
}

// Every block publishes a word and increments a counter. The last one sums the words.
__global__ void last_block(const unsigned* in, unsigned* out, unsigned n) {
  unsigned* words = out + 2;
  words[blockIdx.x] = in[blockIdx.x];
  if (Cell<unsigned>(out[1]).fetch_add(1, cuda::memory_order_acq_rel) != n - 1) return;
  for (unsigned block = 0; block < n; ++block) out[0] += words[block];
}

// Each thread passes a value on to the thread one block away, twice, across grid barriers.
__global__ void grid_rotate(const unsigned* in, unsigned* out, unsigned n) {
  auto grid = cooperative_groups::this_grid();
  unsigned i = grid.thread_rank(), value = in[i];
  for (unsigned round = 0; round < 2; ++round) {
    out[i] = value;
    grid.sync();
    value = out[(i + blockDim.x) % n];
    grid.sync();
  }
  out[i] = value;
}
