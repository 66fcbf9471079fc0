# expect: data-race
# at: cas_with_other_value.cu:4
# compiler: g++
source: cas_with_other_value.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, block: 4, args: [out]}
