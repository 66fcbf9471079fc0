# expect: out-of-bounds
# at: std_array_index.cu:4
source: std_array_index.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out, 8]}
