// libcu++ and cooperative groups, in a source that also includes the standard headers.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <cuda/std/array>
#include <cuda/std/atomic>
#include <cuda/std/cstdint>
#include <cuda/std/limits>

#include "expect.cuh"

namespace cg = cooperative_groups;

__global__ void standard_headers(unsigned* failed) {
  EXPECT(std::sqrt(make_opaque(4.0f)) == 2 && sqrt(make_opaque(9.0f)) == 3 && std::isnan(make_opaque(NAN)));
  EXPECT(std::signbit(std::fmin(make_opaque(0.0f), -0.0f)) && std::abs(make_opaque(-2.5)) == 2.5);
  void* block = std::malloc(8);
  assert(block != nullptr);
  EXPECT(__isGlobal(block));
  std::free(block);
  const cuda::std::array<cuda::std::uint8_t, 2> pair{1, 2};
  EXPECT(pair[1] == 2 && cuda::std::numeric_limits<short>::max() == 32767);
}

struct Pair { short low, high; };
__device__ int cells[4];
__device__ cuda::std::atomic<long long> wide{5};

__global__ void atomic_types(unsigned* failed) {
  __shared__ cuda::atomic<int, cuda::thread_scope_block> count;
  __shared__ cuda::atomic<unsigned char, cuda::thread_scope_block> small;
  __shared__ cuda::atomic<double, cuda::thread_scope_block> sum;
  __shared__ cuda::atomic<int*, cuda::thread_scope_block> cursor;
  __shared__ cuda::atomic<Pair, cuda::thread_scope_block> pair;
  __shared__ unsigned short word;
  if (threadIdx.x == 0) count = 0, small = 250, sum = 0, cursor = cells, pair = Pair{}, word = 0;
  __syncthreads();
  ++count, count -= 2, small++;
  sum.fetch_add(0.25, cuda::memory_order_relaxed);
  if (threadIdx.x < 3) cursor.fetch_add(1);
  for (Pair seen = pair.load(); !pair.compare_exchange_weak(
           seen, Pair{short(seen.low + 1), short(seen.high - 1)}, cuda::memory_order_acq_rel);) {
  }
  cuda::atomic_ref<int, cuda::thread_scope_device>(cells[0]).fetch_min(-int(threadIdx.x));
  wide.fetch_or(1ll << 40, cuda::std::memory_order_release);
  atomicCAS(&word, (unsigned short)0, (unsigned short)7);
  __syncthreads();
  EXPECT(count == -16 && small == 10 && sum == 4 && cursor == cells + 3 && word == 7);
  EXPECT(pair.load().high == -16 && cells[0] == -15 && wide == (1ll << 40) + 5);
}

__device__ int payload, ready;

__global__ void atomic_intrinsics(unsigned* failed) {
  if (blockIdx.x == 0) {
    payload = 42;
    __nv_atomic_fetch_sub(&ready, 3, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  } else {
    while (__nv_atomic_load_n(&ready, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE) != -3) {}
    __nv_atomic_thread_fence(__NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
    EXPECT(payload == 42);
  }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock{1};
__device__ int guarded;

__global__ void synchronizers(unsigned* failed) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int values[8];
  if (threadIdx.x == 0) init(&barrier, 8);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    values[threadIdx.x] = round;
    barrier.wait(barrier.arrive());
    EXPECT(values[7 - threadIdx.x] == round);
    barrier.arrive_and_wait();
  }
  lock.acquire();
  ++guarded;
  lock.release();
  barrier.arrive_and_wait();
  EXPECT(guarded == 8);
}

__device__ unsigned sum_through_memory(cg::thread_group group, unsigned* cells, unsigned value) {
  cells[group.thread_rank()] = value;
  group.sync();
  unsigned sum = 0;
  for (unsigned i = 0; i < group.size(); ++i) sum += cells[i];
  cg::sync(group);
  return sum;
}

__device__ const int kTable[4] = {3, 1, 4, 1};

__global__ void groups(unsigned* failed) {
  __shared__ unsigned scratch[64];
  __shared__ int copy[4];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto quad = cg::tiled_partition<4>(warp);
  const unsigned t = block.thread_rank(), lane = t % 32;
  EXPECT(sum_through_memory(block, scratch, t) == 2016);
  EXPECT(sum_through_memory(cg::tiled_partition(block, 8), scratch + t / 8 * 8, 1) == 8);
  EXPECT(quad.meta_group_rank() == lane / 4 && quad.meta_group_size() == 8);
  EXPECT(quad.shfl_xor(make_double2(t, 1), 3).x == (t ^ 3) && quad.match_any(t / 2) == 3u << (t & 2));
  EXPECT(cg::reduce(warp, lane, cg::plus<unsigned>()) == 496);
  EXPECT(cg::reduce(quad, 0.5f * t, cg::greater<float>()) == 0.5f * (t | 3));
  EXPECT(cg::inclusive_scan(warp, 2) == 2 * lane + 2 && cg::exclusive_scan(quad, 1) == t % 4);

  const cg::coalesced_group thirds = cg::labeled_partition(warp, lane % 3);
  EXPECT(thirds.size() == (lane % 3 == 2 ? 10 : 11) && thirds.thread_rank() == lane / 3);
  EXPECT(thirds.shfl(lane, 2) == 6 + lane % 3 && thirds.ballot(lane < 6) == 3);
  EXPECT(thirds.shfl_up(lane, 1) == (lane < 3 ? lane : lane - 3));
  EXPECT(cg::reduce(thirds, 1u, cg::plus<unsigned>()) == thirds.size());
  EXPECT(cg::binary_partition(warp, lane < 5).size() == (lane < 5 ? 5 : 27));

  cg::memcpy_async(block, copy, kTable, sizeof copy);
  cg::wait(block);
  EXPECT(copy[2] == 4 && !cg::this_grid().is_valid());
}

// However the lanes are grouped, a warp-aggregated increment gives each its own ticket.
__global__ void aggregated_tickets(unsigned* failed) {
  __shared__ unsigned next, owners[64];
  if (threadIdx.x == 0) next = 0;
  __syncthreads();
  if (threadIdx.x % 3 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    unsigned first = 0;
    if (active.thread_rank() == 0) first = atomicAdd(&next, active.size());
    owners[active.shfl(first, 0) + active.thread_rank()] = threadIdx.x;
  }
  __syncthreads();
  unsigned sum = 0;
  for (unsigned i = 0; i < next; ++i) sum += owners[i];
  EXPECT(next == 22 && sum == 693);
}

// The values are those of the toolkit's own headers.
__global__ void group_edges(unsigned* failed) {
  EXPECT(cg::this_thread().meta_group_rank() == 0 && cg::this_thread().meta_group_size() == 1);

  // A partition into tiles that are no smaller than the group is the group itself.
  const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  const bool is_odd = tile.thread_rank() % 2 == 1;
  const auto whole = cg::tiled_partition(cg::binary_partition(tile, is_odd), 4);
  EXPECT(whole.meta_group_rank() == is_odd && whole.meta_group_size() == 2);

  __shared__ unsigned total;
  if (tile.thread_rank() == 0) total = 7;
  tile.sync();
  const auto append = [](unsigned a, unsigned b) { return 10 * a + b; };
  const unsigned value = tile.thread_rank() + 1;
  const unsigned expected = append(7, cg::inclusive_scan(tile, value, append));
  cuda::atomic_ref<unsigned, cuda::thread_scope_block> target(total);
  EXPECT(cg::inclusive_scan_update(tile, target, value, append) == expected);
}
