# expect: out-of-bounds
# at: row_overrun.cu:14
# report: at index -1
# compiler: g++
source: row_overrun.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 8, args: [out]}
