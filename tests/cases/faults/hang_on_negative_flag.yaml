# expect: hang
# at: hang_on_negative_flag.cu:3
# report: polls out[0], which is -1.
# compiler: g++
source: hang_on_negative_flag.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 1, args: [out]}
