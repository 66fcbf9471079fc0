source: layouts.cu
buffers:
  failed: {type: u32, count: 1}   # the line of a failed check
steps:
  - launch: {kernel: layouts, block: 1, args: [failed]}
  - check: {buffer: failed, equals: [0]}
