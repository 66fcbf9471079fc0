// Qualifiers, types and the C library, in a source that includes none of their headers.
#include "expect.cuh"

static_assert(alignof(char2) == 2 && alignof(uchar4) == 4 && alignof(short4) == 8);
static_assert(alignof(int2) == 8 && alignof(int3) == 4 && sizeof(float3) == 12);
static_assert(alignof(float4) == 16 && alignof(double2) == 16 && alignof(longlong2) == 16);

struct __align__(16) Wide { int value; };
struct alignas(Wide) AlsoWide { char value; };
static_assert(sizeof(Wide) == 16 && alignof(AlsoWide) == 16);

__constant__ int primes[4] = {2, 3, 5, 7};
__constant__ const int squares[2] = {1, 4};
__device__ const int cubes[2] = {1, 8};
__device__ unsigned arrivals = 100;
__managed__ int managed = 9;
__shared__ int at_file_scope[32];

__device__ __noinline__ int twice(int x) { return 2 * x; }
__host__ __device__ __forceinline__ int thrice(int x) { return 3 * x; }

__global__ void __launch_bounds__(64, 1)
    qualifiers(unsigned* __restrict__ failed, const __grid_constant__ int five) {
  EXPECT(twice(five) + thrice(managed) == 37 && primes[threadIdx.x % 2 + 2] >= five);
  EXPECT(atomicAdd(&arrivals, 1) - 100 < 128);
  const dim3 size = blockDim;
  const uint3 index = threadIdx;
  EXPECT(size.x == 64 && size.y == 1 && index.x == threadIdx.x && warpSize == 32);
  const dim3 gridDim(7);  // only a name
  EXPECT(gridDim.x == 7 && ::gridDim.x == 2);
#if !defined(__CUDACC__) || __CUDA_ARCH__ < 700
  EXPECT(false);
#endif
}

template <class T>
__device__ T neighbour(T value) {
  __shared__ T values[32];
  values[threadIdx.x] = value;
  __syncthreads();
  return values[threadIdx.x ^ 1];
}

template <class T>
__device__ T* dynamic() {
  extern __shared__ __align__(16) unsigned char raw[];
  return reinterpret_cast<T*>(raw);
}

__global__ void shared_forms(unsigned* failed) {
  static __shared__ int a[32];
  __shared__ static int b[32];
  volatile __shared__ int c[32];
  __shared__ volatile int d[32];
  __shared__ alignas(16) int e[32];
  alignas(double) __shared__ int f[32];
  extern __shared__ int g[];
  const int t = threadIdx.x, mine = t + 100 * blockIdx.x, other = mine ^ 1;
  a[t] = b[t] = e[t] = f[t] = g[t] = at_file_scope[t] = mine;
  c[t] = mine, d[t] = mine;
  EXPECT(neighbour(mine) == other && neighbour(0.5 * mine) == 0.5 * other);
  EXPECT(a[t ^ 1] + b[t ^ 1] + c[t ^ 1] + d[t ^ 1] + e[t ^ 1] + f[t ^ 1] == 6 * other);
  EXPECT(at_file_scope[t ^ 1] == other && dynamic<int4>()[0].y == 100 * blockIdx.x + 1);
  EXPECT(__isShared(a) && __isShared(g) && !__isGlobal(a));
  EXPECT(__isGlobal(failed) && __isGlobal(&arrivals) && !__isShared(failed));
  EXPECT(__isConstant(primes) && __isConstant(squares + 1) && !__isGlobal(primes));
  EXPECT(__isGlobal(cubes) && !__isConstant(cubes) && !__isConstant(failed));
}

__device__ float4 vectors[32];

// The restricted pointer is read again after each barrier.
__device__ __noinline__ float watch(float4* __restrict__ cells) {
  cells[threadIdx.x] = make_float4(1, 2, 3, threadIdx.x);
  __syncthreads();
  cells[threadIdx.x ^ 1].x += 10;
  __syncthreads();
  return __ldcv(&cells[threadIdx.x].x);
}

__global__ void cache_hints(unsigned* failed) {
  EXPECT(watch(vectors) == 11);
  float4* mine = &vectors[threadIdx.x];
  __stcg(mine, make_float4(4, 5, 6, 7));
  __stwt(&mine->x, 8.0f);
  EXPECT(__ldcg(mine).w == 7 && __ldca(&mine->x) == 8 && __ldcs(&mine->y) == 5);
  __shared__ int unused;
  EXPECT(!__isLocal(&unused));
}

struct Node {
  __device__ virtual int value() const { return 1; }
  __device__ virtual ~Node() {}
};
struct Leaf : Node {
  __device__ int value() const override { return 2; }
};

__global__ void heap_and_time(unsigned* failed) {
  __shared__ int* numbers;
  if (threadIdx.x == 0) {
    numbers = static_cast<int*>(malloc(32 * sizeof(int)));
    memset(numbers, 0, 32 * sizeof(int));
  }
  __syncthreads();
  numbers[threadIdx.x] += threadIdx.x;
  __syncthreads();
  int last;
  memcpy(&last, numbers + 31, sizeof last);
  EXPECT(last == 31);
  __syncthreads();
  if (threadIdx.x == 0) free(numbers);

  Node* node = threadIdx.x % 2 ? new Leaf : new Node;
  EXPECT(node->value() == 1 + threadIdx.x % 2);
  delete node;

  int* single = new int(3);
  int* several = new int[2]{4, 5};
  __syncthreads();
  EXPECT(*single + several[1] == 8);
  delete single;
  delete[] several;

  const long long start = clock64();
  const clock_t short_start = clock();
  __nanosleep(2000);
  EXPECT(clock64() > start && clock() != short_start);
}

// Never run, and discarded by the linker.
cudaError_t host_side(unsigned** buffer) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  if (cudaMalloc(buffer, properties.multiProcessorCount) != cudaSuccess) exit(1);
  cudaMemcpyToSymbol(primes, buffer, 4, 0, cudaMemcpyHostToDevice);
  return cudaDeviceSynchronize();
}
