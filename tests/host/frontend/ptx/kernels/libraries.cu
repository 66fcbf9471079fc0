// CUB's block and warp algorithms, libcu++'s synchronization, and cooperative groups. Each kernel
// asserts its own results, and sets out[0] once it has done so.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cassert>
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

namespace cg = cooperative_groups;

constexpr int kBlockSize = 64, kItemCount = 2, kTileSize = kBlockSize * kItemCount;

struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};

/// An algorithm with its own temporary storage.
template <class Algorithm>
__device__ typename Algorithm::TempStorage& get_storage(int index = 0) {
  __shared__ typename Algorithm::TempStorage storage[2];
  return storage[index];
}

template <class Algorithm>
__device__ Algorithm make_block_algorithm() {
  return Algorithm(get_storage<Algorithm>());
}

template <class Algorithm>
__device__ Algorithm make_warp_algorithm() {
  return Algorithm(get_storage<Algorithm>(threadIdx.x / 32));
}

/// A permutation of the numbers below a power of two.
__device__ int permute(int index, int count) { return (index * 37 + 11) % count; }

template <cub::BlockReduceAlgorithm kAlgorithm>
__device__ void check_block_reduce(int count) {
  const int sum = make_block_algorithm<cub::BlockReduce<int, kBlockSize, kAlgorithm>>().Sum(threadIdx.x, count);
  assert(threadIdx.x != 0 || sum == count * (count - 1) / 2);
}

template <cub::BlockScanAlgorithm kAlgorithm>
__device__ void check_block_scan() {
  int items[kItemCount] = {1, 1}, total;
  make_block_algorithm<cub::BlockScan<int, kBlockSize, kAlgorithm>>().ExclusiveSum(items, items, total);
  assert(items[1] == 2 * threadIdx.x + 1 && total == kTileSize);
}

/// `count` is 50, and not a constant, so that tiles are partial.
__global__ void run_block_collectives(unsigned* out, unsigned count) {
  const int t = threadIdx.x;
  check_block_reduce<cub::BLOCK_REDUCE_RAKING>(count);
  check_block_reduce<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(count);
  check_block_reduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(count);
  check_block_scan<cub::BLOCK_SCAN_RAKING>();
  check_block_scan<cub::BLOCK_SCAN_RAKING_MEMOIZE>();
  check_block_scan<cub::BLOCK_SCAN_WARP_SCANS>();

  int items[kItemCount] = {4 * t, 4 * t + 2}, results[kItemCount];
  make_block_algorithm<cub::BlockAdjacentDifference<int, kBlockSize>>().SubtractLeft(items, results, cuda::std::minus<>{});
  assert(results[0] == (t == 0 ? 0 : 2) && results[1] == 2);
  int runs[kItemCount] = {t / 2, t / 2};
  make_block_algorithm<cub::BlockDiscontinuity<int, kBlockSize>>().FlagHeads(results, runs, cuda::std::not_equal_to<>{});
  assert(results[0] == (t % 2 == 0) && results[1] == 0);
  int rotated;
  make_block_algorithm<cub::BlockShuffle<int, kBlockSize>>().Rotate(t, rotated, 3);
  assert(rotated == (t + 3) % kBlockSize);

  using Decode = cub::BlockRunLengthDecode<int, kBlockSize, 1, kItemCount>;
  int values[1] = {t};
  unsigned lengths[1] = {2}, total = 0;
  Decode(get_storage<Decode>(), values, lengths, total).RunLengthDecode(results, 0);
  assert(total == kTileSize && results[0] == t && results[1] == t);

  __shared__ unsigned histograms[2][8];
  unsigned char samples[kItemCount] = {static_cast<unsigned char>(t % 8), 7};
  make_block_algorithm<cub::BlockHistogram<unsigned char, kBlockSize, kItemCount, 8, cub::BLOCK_HISTO_ATOMIC>>().Histogram(samples, histograms[0]);
  make_block_algorithm<cub::BlockHistogram<unsigned char, kBlockSize, kItemCount, 8, cub::BLOCK_HISTO_SORT>>().Histogram(samples, histograms[1]);
  __syncthreads();
  assert(histograms[t / 32][t % 8] == (t % 8 == 7 ? 72 : 8));
  if (t == 0) out[0] = 1;
}

__global__ void run_block_movement(unsigned* out, unsigned count) {
  const int t = threadIdx.x;
  int* tile = reinterpret_cast<int*>(out) + 128;
  int keys[kItemCount] = {permute(2 * t, kTileSize), permute(2 * t + 1, kTileSize)}, ranks[kItemCount];
  int values[kItemCount] = {-keys[0], -keys[1]};
  make_block_algorithm<cub::BlockRadixSort<int, kBlockSize, kItemCount, int>>().Sort(keys, values, 0, 8);
  assert(keys[0] == 2 * t && values[1] == -2 * t - 1);
  unsigned digits[kItemCount] = {1, 0};
  make_block_algorithm<cub::BlockRadixRank<kBlockSize, 2, false>>().RankKeys(digits, ranks, cub::BFEDigitExtractor<unsigned>(0, 2));
  assert(ranks[0] == kBlockSize + t && ranks[1] == t);
  make_block_algorithm<cub::BlockExchange<int, kBlockSize, kItemCount>>().BlockedToStriped(keys, keys);
  assert(keys[0] == t && keys[1] == kBlockSize + t);

  keys[0] = count - 1 - 2 * t;
  keys[1] = keys[0] - 1;
  make_block_algorithm<cub::BlockStore<int, kBlockSize, kItemCount, cub::BLOCK_STORE_TRANSPOSE>>().Store(tile, keys, count);
  __syncthreads();
  int loaded[kItemCount];
  make_block_algorithm<cub::BlockLoad<int, kBlockSize, kItemCount, cub::BLOCK_LOAD_WARP_TRANSPOSE>>().Load(tile, loaded, count, 1000);
  make_block_algorithm<cub::BlockMergeSort<int, kBlockSize, kItemCount>>().Sort(loaded, Less{}, count, 1000);
  assert(2 * t >= count || (loaded[0] == 2 * t && loaded[1] == 2 * t + 1));
  if (t == 0) out[0] = 1;
}

__global__ void run_warp_algorithms(unsigned* out, unsigned count) {
  const int lane = threadIdx.x % 32;
  const int sum = make_warp_algorithm<cub::WarpReduce<int>>().Sum(lane, count - 30);
  assert(lane != 0 || sum == 190);
  const float segment = make_warp_algorithm<cub::WarpReduce<float>>().HeadSegmentedSum(1.0F, lane % 8 == 0);
  assert(lane % 8 != 0 || segment == 8);
  long long prefix;
  make_warp_algorithm<cub::WarpScan<long long>>().ExclusiveSum(1LL << 32, prefix);
  assert(prefix == static_cast<long long>(lane) << 32);
  if (lane < 20) {  // a size that is not a power of two goes through shared memory
    int partial;
    make_warp_algorithm<cub::WarpScan<int, 20>>().InclusiveSum(1, partial);
    const int total = make_warp_algorithm<cub::WarpReduce<int, 20>>().Sum(partial);
    assert(partial == lane + 1 && (lane != 0 || total == 210));
  }

  int keys[kItemCount] = {permute(2 * lane, 64), permute(2 * lane + 1, 64)};
  make_warp_algorithm<cub::WarpMergeSort<int, kItemCount>>().Sort(keys, Less{});
  int* tile = reinterpret_cast<int*>(out) + 128 + threadIdx.x / 32 * 64;
  make_warp_algorithm<cub::WarpStore<int, kItemCount, cub::WARP_STORE_TRANSPOSE>>().Store(tile, keys);
  __syncwarp();
  make_warp_algorithm<cub::WarpLoad<int, kItemCount, cub::WARP_LOAD_VECTORIZE>>().Load(tile, keys);
  make_warp_algorithm<cub::WarpExchange<int, kItemCount>>().BlockedToStriped(keys, keys);
  assert(keys[0] == lane && keys[1] == 32 + lane);
  if (threadIdx.x == 0) out[0] = 1;
}

/// With a `count` of 0, one thread omits an arrival.
__global__ void run_barrier_and_pipeline(unsigned* out, unsigned count) {
  const cg::thread_block block = cg::this_thread_block();
  const unsigned t = threadIdx.x;
  unsigned* input = out + 128;
  __shared__ alignas(16) unsigned stages[2][kBlockSize];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  if (t == 0) init(&barrier, kBlockSize);
  input[t] = t;
  input[kBlockSize + t] = kBlockSize + t;
  block.sync();

  for (unsigned tile = 0; tile < 2; ++tile) {
    cuda::memcpy_async(block, stages[0], input + tile * kBlockSize, cuda::aligned_size_t<16>(sizeof stages[0]), barrier);
    if (count == 0 && t == 5) return;
    barrier.arrive_and_wait();  // barrier wait
    assert(stages[0][t ^ 63] == tile * kBlockSize + (t ^ 63));
    block.sync();
  }

  auto pipeline = cuda::make_pipeline(block, &state);
  for (unsigned fetched = 0, tile = 0; tile < 4; ++tile) {
    for (; fetched < 4 && fetched < tile + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], input + fetched % 2 * kBlockSize, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    assert(stages[tile % 2][t ^ 33] == tile % 2 * kBlockSize + (t ^ 33));
    pipeline.consumer_release();
  }
  block.sync();

  auto own_pipeline = cuda::make_pipeline();
  own_pipeline.producer_acquire();
  cuda::memcpy_async(&stages[0][t], &input[127 - t], sizeof(unsigned), own_pipeline);
  own_pipeline.producer_commit();
  own_pipeline.consumer_wait();
  assert(stages[0][t] == 127 - t);
  if (t == 0) out[0] = 1;
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore{1};
__device__ cuda::latch<cuda::thread_scope_device> latch{4};

__global__ void run_cooperative_groups(unsigned* out, unsigned) {
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  assert(cg::reduce(tile, tile.thread_rank(), cg::plus<unsigned>()) == 28);
  assert(cg::exclusive_scan(tile, 1U) == tile.thread_rank());
  assert(cg::reduce(cg::tiled_partition<64>(block), 1, cg::plus<int>()) == 64);
  assert(cg::labeled_partition(cg::tiled_partition<32>(block), threadIdx.x % 4).size() == 8);
  const cg::coalesced_group active = cg::coalesced_threads();
  if (active.thread_rank() == 0) atomicAdd(&out[1], active.size());

  out[128 + grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  __shared__ unsigned staged[kBlockSize];
  cg::memcpy_async(block, staged, out + 128 + (blockIdx.x ^ 1) * kBlockSize, sizeof staged);
  cg::wait(block);
  assert(out[1] == 128 && staged[threadIdx.x ^ 1] == (grid.thread_rank() ^ 65));

  if (threadIdx.x % 32 != 0) return;
  semaphore.acquire();
  ++out[2];
  semaphore.release();
  latch.arrive_and_wait();
  if (grid.thread_rank() == 0) out[0] = out[2] / 4;
}

__global__ void __cluster_dims__(2, 1, 1) run_cluster_group(unsigned* out, unsigned) {
  const cg::cluster_group cluster = cg::this_cluster();
  __shared__ unsigned arrivals;
  if (threadIdx.x == 0) arrivals = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(&arrivals, cluster.block_rank() ^ 1), 1 + cluster.block_rank());
  cluster.sync();
  assert(arrivals == kBlockSize * (2 - cluster.block_rank()));
  if (blockIdx.x == 0 && threadIdx.x == 0) out[0] = 1;
}

struct Padded {
  char tag;
  double value;
  int items[6];
};

struct Shape {
  __device__ virtual int get_area(int scale) const = 0;
};
struct Square : Shape {
  __device__ int get_area(int scale) const override { return scale * scale; }
};
struct Line : Shape {
  __device__ int get_area(int) const override { return 0; }
};

__device__ int table[3] = {5, 6, 7};
__device__ int* table_end = table + 3;

__device__ __noinline__ int compute_fibonacci(int n) {
  return n < 2 ? n : compute_fibonacci(n - 1) + compute_fibonacci(n - 2);
}

__device__ __noinline__ Padded advance_tag(Padded padded) {
  ++padded.tag;
  return padded;
}

__global__ void run_language_features(unsigned* out, unsigned count) {
  if (threadIdx.x != 0) return;
  assert(compute_fibonacci(count / 5) == 55 && table_end[-1] == 7);
  Shape* shape = count == 50 ? static_cast<Shape*>(new Square) : new Line;
  assert(shape->get_area(3) == 9);
  free(shape);
  // Copying a struct whose padding and last members are undefined is no finding.
  Padded* half_filled = static_cast<Padded*>(malloc(sizeof(Padded)));
  half_filled->tag = 1;
  half_filled->value = 2.5;
  Padded& copy = *reinterpret_cast<Padded*>(out + 128);
  copy = advance_tag(*half_filled);
  free(half_filled);
  printf("%d %5.2f %s %lld%% %*c|\n", copy.tag, copy.value, "text", -(1LL << 40), 3, 'x');
  out[0] = 1;
}
