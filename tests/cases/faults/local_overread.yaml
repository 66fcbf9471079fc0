# expect: out-of-bounds
# at: local_overread.cu:2
source: local_overread.cu
buffers:
  out: {type: f32, count: 32}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out, 4]}
  - check: {buffer: out, equals: [10, 10], tolerance: 0.001}
