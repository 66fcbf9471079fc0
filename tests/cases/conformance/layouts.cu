// Sizes, alignments and field order, as nvcc and its libcu++ have them. The host reads and writes
// device data with the dialect's layouts, so a difference would corrupt data on a GPU.
#include <cstdio>
#include <new>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/semaphore>
#include <cuda/std/array>
#include <cuda/std/barrier>
#include <cuda/std/complex>
#include <cuda/std/latch>
#include <cuda/std/limits>
#include <cuda/std/optional>
#include <cuda/std/semaphore>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <cuda/std/variant>

namespace cs = cuda::std;

#define LAYOUT(size, alignment, ...) \
  static_assert(sizeof(__VA_ARGS__) == size && alignof(__VA_ARGS__) == alignment);

struct Empty {};
constexpr auto kBlock = cuda::thread_scope_block, kDevice = cuda::thread_scope_device;

LAYOUT(4, 4, cuda::atomic<bool>) LAYOUT(4, 4, cuda::atomic<char, kBlock>)
LAYOUT(4, 4, cs::atomic<short>) LAYOUT(4, 4, cuda::atomic<__half>) LAYOUT(4, 4, cs::atomic_flag)
LAYOUT(4, 4, cs::atomic_uint8_t) LAYOUT(8, 8, cuda::atomic<int*>) LAYOUT(8, 8, cuda::atomic_ref<int>)
LAYOUT(8, 8, cuda::barrier<kBlock>) LAYOUT(8, 8, cuda::barrier<kDevice>) LAYOUT(8, 8, cs::barrier<>)
LAYOUT(8, 8, cuda::latch<kBlock>) LAYOUT(8, 8, cs::latch)
LAYOUT(8, 8, cuda::counting_semaphore<kDevice>) LAYOUT(8, 8, cuda::counting_semaphore<kBlock, 5>)
LAYOUT(4, 4, cuda::binary_semaphore<kDevice>) LAYOUT(4, 4, cs::binary_semaphore)
LAYOUT(8, 8, cs::complex<float>) LAYOUT(16, 16, cs::complex<double>) LAYOUT(4, 4, cs::complex<__half>)
LAYOUT(3, 1, cs::array<char, 3>) LAYOUT(16, 8, cs::pair<char, double>) LAYOUT(8, 4, cs::pair<Empty, int>)
LAYOUT(12, 4, cs::tuple<char, int, char>) LAYOUT(1, 1, cs::tuple<>) LAYOUT(4, 4, cs::tuple<Empty, int>)
LAYOUT(4, 4, cs::tuple<int, Empty>) LAYOUT(2, 1, cs::tuple<Empty, Empty, char>)
LAYOUT(12, 4, cs::tuple<cs::tuple<int, char>, char>) LAYOUT(8, 4, cs::tuple<char, char, int>)
LAYOUT(8, 4, cs::optional<int>) LAYOUT(4, 1, cs::optional<char3>) LAYOUT(2, 1, cs::optional<Empty>)
LAYOUT(2, 1, cs::variant<char, bool>) LAYOUT(6, 2, cs::variant<char3, short>)
LAYOUT(16, 8, cs::span<int>) LAYOUT(8, 8, cs::span<int, 4>)
LAYOUT(4, 4, cuda::memory_order) LAYOUT(4, 4, cuda::thread_scope)
LAYOUT(2, 2, __half) LAYOUT(4, 4, __half2) LAYOUT(2, 2, __half_raw) LAYOUT(4, 4, __half2_raw)
LAYOUT(2, 2, __nv_bfloat16) LAYOUT(4, 4, __nv_bfloat162) LAYOUT(12, 4, dim3)
LAYOUT(2, 2, char2) LAYOUT(4, 4, uchar4) LAYOUT(6, 2, short3) LAYOUT(8, 8, short4) LAYOUT(8, 8, float2)
LAYOUT(16, 16, int4) LAYOUT(16, 16, long2) LAYOUT(24, 8, double3) LAYOUT(32, 16, double4_16a)
LAYOUT(32, 32, ulonglong4_32a)
static_assert(cs::is_trivially_copyable_v<cs::tuple<char, int>> &&
              cs::is_trivially_copyable_v<cs::complex<float>>);

using HalfLimits = cs::numeric_limits<__half>;
using BfloatLimits = cs::numeric_limits<__nv_bfloat16>;
static_assert(HalfLimits::digits == 11 && HalfLimits::digits10 == 3 && HalfLimits::max_digits10 == 5 &&
              HalfLimits::min_exponent == -13 && HalfLimits::max_exponent == 16 &&
              HalfLimits::min_exponent10 == -4 && HalfLimits::max_exponent10 == 4);
static_assert(BfloatLimits::digits == 8 && BfloatLimits::digits10 == 2 &&
              BfloatLimits::min_exponent == -125 && BfloatLimits::max_exponent == 128 &&
              BfloatLimits::min_exponent10 == -37 && BfloatLimits::max_exponent10 == 38);

/// The byte at `offset` of a T that is constructed from `arguments` in zeroed storage.
template <class T, class... Arguments>
__host__ __device__ int get_byte(int offset, Arguments... arguments) {
  alignas(16) unsigned char storage[sizeof(T)] = {};
  new (storage) T(arguments...);
  return storage[offset];
}

#define CHECK(...) \
  if (!(__VA_ARGS__)) return __LINE__

__host__ __device__ unsigned find_failed_line() {
  using Triple = cs::tuple<char, int, short>;
  CHECK(get_byte<Triple>(0, 'a', 2, short{3}) == 'a');
  CHECK(get_byte<Triple>(4, 'a', 2, short{3}) == 2 && get_byte<Triple>(8, 'a', 2, short{3}) == 3);
  CHECK(get_byte<cs::pair<int, int>>(4, 1, 2) == 2);
  CHECK(get_byte<cs::complex<float>>(3, 2.0f, -2.0f) == 0x40);
  CHECK(get_byte<cs::optional<short>>(0, short{7}) == 7 && get_byte<cs::optional<short>>(2, short{7}) == 1);
  CHECK(get_byte<cs::variant<int, short>>(4, short{7}) == 1);
  CHECK(get_byte<cuda::atomic<bool>>(0, true) == 1 && get_byte<cuda::atomic<short>>(1, short{0x102}) == 1);
  CHECK(get_byte<cuda::latch<kDevice>>(0, 5) == 5);
  CHECK(get_byte<cuda::counting_semaphore<kDevice>>(0, 5) == 5);

  CHECK(__half_as_ushort(HalfLimits::min()) == 0x400 && __half_as_ushort(HalfLimits::lowest()) == 0xfbff);
  CHECK(__half_as_ushort(HalfLimits::epsilon()) == 0x1400 && __half_as_ushort(HalfLimits::quiet_NaN()) == 0x7e00);
  CHECK(__bfloat16_as_ushort(BfloatLimits::max()) == 0x7f7f && __bfloat16_as_ushort(BfloatLimits::epsilon()) == 0x3c00);
  return 0;
}

#ifdef HOST_PROGRAM
int main() { printf("failed line: %u\n", find_failed_line()); }
#else
__global__ void layouts(unsigned* failed) { *failed = find_failed_line(); }
#endif
