# expect: uninitialized-read
# at: uninit_local_float.cu:3
# report: of sum
source: uninit_local_float.cu
buffers:
  in: {type: f32, count: 8, fill: 1}
  out: {type: f32, count: 32}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [in, out, 8]}
  - check: {buffer: out, equals: [8, 8, 8, 8]}
