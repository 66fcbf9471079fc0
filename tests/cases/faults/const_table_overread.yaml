# expect: out-of-bounds
# at: const_table_overread.cu:2
source: const_table_overread.cu
buffers:
  out: {type: f32, count: 32}
steps:
  - launch: {kernel: run_kernel, block: 5, args: [out]}
