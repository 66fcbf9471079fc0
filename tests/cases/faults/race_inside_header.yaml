# expect: data-race
# at: race_inside_header.cu:2
source: race_inside_header.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 2, args: [out]}
