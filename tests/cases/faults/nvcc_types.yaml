# expect: barrier-divergence
# at: nvcc_types.cuh:28
# compiler: nvcc
source: nvcc_types.cuh
schedules: 20
kernels:
  - {id: shop, handler: shop::take_order, block_size: 32, dispatch: thread, state: {count: 4}}
steps:
  - send: {to: shop, message: {id: 1000, side: Sell, delta: Down, flags: 5, sizes: [7, 20], price: 1.5, name: ab, whole: 300}}
  - receive: {from: shop, expect: {side: Sell, total: 1422, price: 1.5}}
  - check: {kernel: shop, state: {count: 5}}
