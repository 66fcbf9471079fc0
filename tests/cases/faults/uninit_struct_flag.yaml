# expect: uninitialized-read
# at: uninit_struct_flag.cu:9
source: uninit_struct_flag.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 1, args: [out]}
