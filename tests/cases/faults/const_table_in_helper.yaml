# expect: out-of-bounds
# at: const_table_in_helper.cu:2
# report: weights has 4 elements
source: const_table_in_helper.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 5, args: [out]}
