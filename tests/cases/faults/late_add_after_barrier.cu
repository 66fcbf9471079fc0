// A barrier orders each thread's addition before thread 0's ticket, but only within the block.
__global__ void run_kernel(int* out) {
  atomicAdd(&out[0], 1);
  __syncthreads();
  if (threadIdx.x != 0) return;
#ifndef BUG
  __threadfence();
#endif
  if (atomicInc(reinterpret_cast<unsigned*>(&out[32]), gridDim.x) != gridDim.x - 1) return;
  __threadfence();
  out[1] = atomicExch(&out[0], 0);
}
