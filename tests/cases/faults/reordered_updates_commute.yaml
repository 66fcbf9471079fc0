# expect: pass
source: reordered_updates_commute.cu
buffers:
  out: {type: i32, count: 256, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 4, block: 8, args: [out]}
  - check: {buffer: out, equals: [64, 64, 64, 64]}
