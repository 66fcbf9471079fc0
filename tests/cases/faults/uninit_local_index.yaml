# expect: uninitialized-read
# at: uninit_local_index.cu:2
source: uninit_local_index.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 4, args: [out, 0]}
