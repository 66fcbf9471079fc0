# expect: expectation
# report: put __threadfence_block() between them
source: late_store_shared.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 64, args: [out]}
  - check: {buffer: out, equals: [7]}
