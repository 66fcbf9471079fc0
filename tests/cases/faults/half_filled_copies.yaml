# expect: pass
source: half_filled_copies.cu
buffers:
  out: {type: Entry, count: 64}
steps:
  - launch: {kernel: run_kernel, grid: 4, block: 8, args: [out]}
