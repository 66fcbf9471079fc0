# expect: pass
# compiler: nvcc
source: speculated_load.cu
buffers:
  out: {type: u32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out, 5]}
  - check: {buffer: out, equals: [5, 1, 2, 3, 4, 0]}
