# expect: assertion
# report: (two_writers_reordered.cu:3) took effect after its later write
source: two_writers_reordered.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, args: [out]}
  - launch: {kernel: check_final_values, args: [out]}
