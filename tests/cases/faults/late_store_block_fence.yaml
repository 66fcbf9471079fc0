# expect: expectation
# report: put __threadfence() between them
source: late_store_block_fence.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, args: [out]}
  - check: {buffer: out, equals: [2]}
