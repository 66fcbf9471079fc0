# expect: error or crash or undefined-behavior or out-of-bounds
# at: constant_write.cu:2
# report: a kernel cannot write
source: constant_write.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out]}
