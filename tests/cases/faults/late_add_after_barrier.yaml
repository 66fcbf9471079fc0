# expect: expectation
# report: thread 0's later write to out[32]
source: late_add_after_barrier.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 4, block: 64, args: [out]}
  - check: {buffer: out, equals: [0, 256]}
