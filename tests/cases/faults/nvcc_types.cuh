// Types that nvcc's debug information describes differently from the host compiler's.
#include <cuda_fp16.h>

#include <array>
#include <ringsim/ring.hpp>

namespace shop {

enum class Side : unsigned char { Buy, Sell = 200 };
enum Delta { Down = -1, Up = 1 };
struct Header { int id; };
struct Order : Header {
  Side side;
  Delta delta;
  unsigned flags : 3;
  std::array<short, 2> sizes;
  __half price;
  char name[4];
  union { int whole; float real; };
};
struct Receipt { Side side; int total; float price; };
struct Book { cuda::atomic<int, cuda::thread_scope_device> count; };

__device__ inline void take_order(ring::RingContext& ctx, const Order& order, Book& book) {
  const int total = order.id + order.delta + order.flags + order.sizes[1] + order.name[1] + order.whole;
  ++book.count;
#ifdef BUG
  asm volatile("bar.sync 1, 32;");
#endif
  ctx.enqueue_output(Receipt{order.side, total, __half2float(order.price)});
}

}  // namespace shop
