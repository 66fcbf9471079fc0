# expect: data-race
# at: race_between_specialized_warps.cu:10 race_between_specialized_warps.cu:13
# report: Nothing orders the two warps.
# compiler: g++
source: race_between_specialized_warps.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 64, args: [out]}
