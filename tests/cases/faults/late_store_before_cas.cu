// The compare-and-swap can succeed on the value that the delayed release store has not yet replaced.
#include <cuda/atomic>

__global__ void run_kernel(int* out) {
  using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
  if (blockIdx.x == 0) {
    DeviceAtomic(out[0]).store(1, cuda::memory_order_release);
#ifdef BUG
    DeviceAtomic(out[32]).store(1, cuda::memory_order_relaxed);
#else
    DeviceAtomic(out[32]).store(1, cuda::memory_order_release);
#endif
  } else {
    while (DeviceAtomic(out[32]).load(cuda::memory_order_acquire) == 0) {}
    const int old = atomicCAS(&out[0], 0, 2);
    assert(old == 1);
  }
}
