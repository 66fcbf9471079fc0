// Uninitialized members and padding are only copied, and the result depends on the schedule.
struct Entry { char tag; double value; int unused[3]; unsigned ticket; };
__device__ unsigned next_ticket, finished_count;
__global__ void run_kernel(Entry* out) {
  __shared__ Entry staged[8];
  Entry local;
  local.tag = 'a';
  local.ticket = atomicAdd(&next_ticket, 1);
  staged[threadIdx.x].value = blockIdx.x;
  if (blockIdx.x == 0) staged[threadIdx.x].unused[0] = 5;
  __syncthreads();
  out[blockIdx.x * 16 + threadIdx.x] = local;
  out[blockIdx.x * 16 + 8 + threadIdx.x] = staged[7 - threadIdx.x];
  atomicAdd(&finished_count, 1);
  while (atomicAdd(&finished_count, 0) < 32) {}
}
