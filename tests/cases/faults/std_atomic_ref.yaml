# expect: error
# report: std_atomic_ref.cu:3
# report: cuda::atomic_ref
source: std_atomic_ref.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out]}
  - check: {buffer: out, equals: [32]}
