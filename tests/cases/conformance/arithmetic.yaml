source: arithmetic.cu
buffers:
  failed: {type: u32, count: 1, fill: 0}   # the line of a failed expectation
steps:
  - launch: {kernel: integers, grid: 1, block: 1, args: [failed]}
  - launch: {kernel: conversions, grid: 1, block: 1, args: [failed]}
  - launch: {kernel: maths, grid: 1, block: 1, args: [failed]}
  - launch: {kernel: halves, grid: 1, block: 32, args: [failed]}
  - check: {buffer: failed, equals: [0]}
