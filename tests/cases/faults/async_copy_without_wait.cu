// A block barrier does not wait for an asynchronous copy, and wait_prior<1> leaves the newest open.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
namespace cg = cooperative_groups;

__global__ void run_kernel(const int* in, int* out) {
  __shared__ int tiles[2][4];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tiles[0], in, sizeof tiles[0]);
  cg::memcpy_async(block, tiles[1], in + 4, sizeof tiles[1]);
  cg::wait_prior<1>(block);
  out[threadIdx.x] = tiles[0][threadIdx.x];
#ifdef BUG
  __syncthreads();
#else
  cg::wait(block);
#endif
  out[4 + threadIdx.x] = tiles[1][threadIdx.x];
}
