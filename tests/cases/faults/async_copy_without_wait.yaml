# expect: expectation
source: async_copy_without_wait.cu
buffers:
  in: {type: i32, count: 8, fill: iota}
  out: {type: i32, count: 8}
steps:
  - launch: {kernel: run_kernel, grid: 1, block: 4, args: [in, out]}
  - check: {buffer: out, equals: [0, 1, 2, 3, 4, 5, 6, 7]}
