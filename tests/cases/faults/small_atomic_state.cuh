// A scenario sets and checks atomics of 1 and 2 bytes, which occupy 4 bytes each.
#include <cuda/atomic>
#include <cuda/std/complex>

struct Request { int id; cuda::std::complex<float> value; };
struct Reply { unsigned request_bytes, state_bytes; float norm; };
struct State { cuda::atomic<bool> flags[2]; cuda::atomic<short> count; };

__device__ inline void handle(ring::RingContext& ctx, const Request& request, State& state) {
  state.flags[0] = state.flags[1].exchange(false);
  state.count -= 3;
  ctx.enqueue_output(Reply{sizeof request, sizeof state, norm(request.value)});
}
