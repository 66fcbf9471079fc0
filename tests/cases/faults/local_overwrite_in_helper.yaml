# expect: out-of-bounds
# at: local_overwrite_in_helper.cu:7
# report: values[6]
source: local_overwrite_in_helper.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 4, args: [out, 6]}
