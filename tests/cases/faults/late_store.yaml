# expect: expectation
# report: the write to out[0] by block 0 thread 0 (late_store.cu:4) took effect after its later write to out[32] (late_store.cu:8)
source: late_store.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, args: [out]}
  - check: {buffer: out, equals: [2]}
