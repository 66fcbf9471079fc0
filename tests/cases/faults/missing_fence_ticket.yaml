# expect: expectation
# report: later write to out[32] (missing_fence_ticket.cu:7)
# report: put __threadfence() between them
source: missing_fence_ticket.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 8, args: [out]}
  - check: {buffer: out, equals: [0, 8]}
