# expect: barrier-divergence
# report: divergent_noinline_barrier.cu:11
# report: divergent_noinline_barrier.cu:13
source: divergent_noinline_barrier.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 96, args: [out]}
