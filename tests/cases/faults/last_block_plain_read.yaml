# expect: data-race
# at: last_block_plain_read.cu:6 last_block_plain_read.cu:13
source: last_block_plain_read.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 4, block: 32, args: [out]}
