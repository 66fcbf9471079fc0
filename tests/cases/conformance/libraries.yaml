source: libraries.cu
buffers:
  failed: {type: u32, count: 1, fill: 0}   # the line of a failed expectation
steps:
  - launch: {kernel: standard_headers, grid: 1, block: 1, args: [failed]}
  - launch: {kernel: atomic_types, grid: 1, block: 16, args: [failed]}
  - launch: {kernel: atomic_intrinsics, grid: 2, block: 1, args: [failed]}
  - launch: {kernel: synchronizers, grid: 1, block: 8, args: [failed]}
  - launch: {kernel: groups, grid: 1, block: 64, args: [failed]}
  - launch: {kernel: aggregated_tickets, grid: 1, block: 64, args: [failed]}
  - launch: {kernel: group_edges, grid: 1, block: 4, args: [failed]}
  - check: {buffer: failed, equals: [0]}
