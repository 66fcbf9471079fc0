# expect: barrier-divergence
# report: divergent_helper_barrier.cu:8
# report: divergent_helper_barrier.cu:10
source: divergent_helper_barrier.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 64, args: [out]}
