# expect: assertion
# report: took effect after its later write to out[32]
source: late_store_before_cas.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, args: [out]}
