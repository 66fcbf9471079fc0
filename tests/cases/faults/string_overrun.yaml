# expect: out-of-bounds
# at: string_overrun.cu:7
# compiler: g++
source: string_overrun.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 1, args: [out]}
