# expect: barrier-divergence
# at: grid_sync_after_exit.cu:8
source: grid_sync_after_exit.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, block: 64, cooperative: true, args: [out]}
