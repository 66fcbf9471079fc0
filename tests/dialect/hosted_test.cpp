// The dialect in a host program, as when a test includes a handler's header for its types.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <cuda/atomic>
#include <cuda/barrier>

namespace {

struct Sample {
  float4 position;
  cuda::atomic<unsigned, cuda::thread_scope_device> hits;
};

[[maybe_unused]] __device__ __forceinline__ void never_called(Sample& sample) {
  __shared__ float nearest[32];
  nearest[threadIdx.x] = min(rsqrtf(sample.position.x), __shfl_xor_sync(~0U, sample.position.y, 1));
  __syncthreads();
  assert(!isnan(nearest[0]));
  if (sample.hits++ == 0) printf("%f at %ld\n", nearest[0], clock());
}

TEST(HostProgram, SeesDeviceTypesWithTheirDeviceLayout) {
  EXPECT_EQ(sizeof(Sample), 32U);
  EXPECT_EQ(alignof(Sample), 16U);
}

TEST(HostProgram, UsesTheHostCLibrary) {
  testing::internal::CaptureStdout();
  printf("%d", 7);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "7");
  char* text = strdup("text");
  EXPECT_STREQ(text, "text");
  free(text);
}

TEST(HostProgram, CanUseTheStandardNamespaceBesideTheDialect) {
  using namespace std;
  EXPECT_EQ(min(string("a"), string("b")), "a");
  EXPECT_EQ(max(1, 2), 2);
  EXPECT_EQ(sqrt(abs(-4.0F)), 2);
}

TEST(Half, EveryValueRoundTripsThroughFloat) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    const half small = __ushort_as_half(bits);
    const nv_bfloat16 wide = __ushort_as_bfloat16(bits);
    ASSERT_EQ(__half_as_ushort(__float2half(small)), __hisnan(small) ? 0x7fff : bits);
    if (!__hisnan(wide)) {
      ASSERT_EQ(__float_as_uint(wide), bits << 16);
      ASSERT_EQ(__bfloat16_as_ushort(__float2bfloat16(wide)), bits);
    }
  }
}

}  // namespace
