# expect: hang
# at: hang_on_barrier_count.cu:6
# report: polls ready, which is phase 0 with pending count 32.
source: hang_on_barrier_count.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out]}
