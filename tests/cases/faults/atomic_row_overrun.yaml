# expect: out-of-bounds
# at: atomic_row_overrun.cu:1
# compiler: g++
source: atomic_row_overrun.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out, 8]}
