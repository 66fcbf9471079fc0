# expect: pass
source: used_update_stays_in_order.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, args: [out]}
  - check: {buffer: out, equals: [2, 1]}
