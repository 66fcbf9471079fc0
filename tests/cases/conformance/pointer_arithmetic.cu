// Intermediate pointers outside an array or a row, which end at a valid element.
__global__ void pointer_arithmetic(unsigned* out) {
  __shared__ unsigned tile[4][8];
  const int i = threadIdx.x;
  *(tile[0] + i) = i;
  (&tile[0][0])[i] += 1;
  __syncthreads();
  const unsigned* from_one = tile[0] - 1;
  out[i] = from_one[i + 1] + *(tile[0] + -4 + (35 - i));
}
