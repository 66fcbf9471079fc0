# expect: error
# report: the block has 256 threads, and __launch_bounds__ at
# report: launch_bounds.cu:1 allows at most 128
source: launch_bounds.cu
buffers:
  out: {type: i32, count: 256}
steps:
  - launch: {kernel: run_kernel, block: 256, args: [out]}
