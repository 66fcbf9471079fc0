# expect: out-of-bounds
# at: span_index.cu:4
# compiler: g++
source: span_index.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 8, args: [out]}
