struct Point {
  int x;
  float y;
};

__global__ void tree_reduce(const unsigned* in, unsigned* out, unsigned count) {
  __shared__ unsigned sums[256];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  sums[threadIdx.x] = i < count ? in[i] : 0;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

namespace shapes {
template <int kTimes>
__global__ void shift(Point* points, Point by) {
  points[threadIdx.x].x += kTimes * by.x;
  points[threadIdx.x].y += kTimes * by.y;
}
}  // namespace shapes

enum class Mode { Print, Race, Tickets, UseUndefined, DiscardUndefined, Count, Stale, Value };

__global__ void run_mode(Mode mode, unsigned* out) {
  volatile unsigned* shared = out;
  if (mode == Mode::Print) printf("say \"<&>\" \xff\x01\n");
  if (mode == Mode::Race) out[0] = threadIdx.x;  // the race
  if (mode == Mode::Tickets) out[1 + blockIdx.x] = atomicAdd(out, 1);
  if (mode == Mode::UseUndefined || mode == Mode::DiscardUndefined) {
    const unsigned next = __shfl_down_sync(0x3, 7, 1);  // the shuffle
    if (threadIdx.x == 0 || mode == Mode::UseUndefined) out[threadIdx.x] = next;
  }
  while (mode == Mode::Count) atomicAdd(out, 1);
  if (mode == Mode::Stale && blockIdx.x == 0) shared[0] = 1, shared[1] = 1;
  if (mode == Mode::Stale && blockIdx.x == 1) {
    while (shared[1] == 0) {
    }
    out[2] = shared[0];
  }
#ifdef VALUE
  if (mode == Mode::Value) out[0] = VALUE;
#endif
}

__global__ void take_pointers(float* floats, const float4* vectors, void* untyped, char* bytes,
                              Point* points) {}
