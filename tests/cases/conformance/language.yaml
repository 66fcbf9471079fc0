source: language.cu
buffers:
  failed: {type: u32, count: 1, fill: 0}   # the line of a failed expectation
steps:
  - launch: {kernel: qualifiers, grid: 2, block: 64, args: [failed, 5]}
  - launch: {kernel: shared_forms, grid: 3, block: 32, shared_bytes: 128, args: [failed]}
  - launch: {kernel: cache_hints, grid: 1, block: 32, args: [failed]}
  - launch: {kernel: heap_and_time, grid: 2, block: 32, args: [failed]}
  - check: {buffer: failed, equals: [0]}
