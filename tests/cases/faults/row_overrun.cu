// An address outside a row is formed, and with BUG also used. Flat indexing is correct.
__global__ void run_kernel(int* out) {
  __shared__ int tile[4][8];
  const int x = threadIdx.x;
  for (int i = x; i < 32; i += 8) *(tile[0] + i) = 0;
  __syncthreads();
  for (int i = x; i < 32; i += 8) atomicAdd(&tile[0][0] + i, 1);
  __syncthreads();
  const int* left = &tile[1][x - 1];
  if (x == 0) left = &tile[1][7];
  out[x] = *left;
  out[x] += *(tile[2] - 1 + max(x, 1));
#ifdef BUG
  out[x] += tile[2][x - 1];
#endif
}
