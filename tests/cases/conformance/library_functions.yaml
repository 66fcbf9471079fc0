source: library_functions.cu
buffers:
  failed: {type: u32, count: 1, fill: 0}   # the line of a failed expectation
steps:
  - launch: {kernel: half_functions, block: 1, args: [failed]}
  - launch: {kernel: integer_functions, block: 1, args: [failed]}
  - launch: {kernel: standard_types, block: 1, args: [failed]}
  - check: {buffer: failed, equals: [0]}
