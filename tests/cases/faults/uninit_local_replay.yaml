# expect: uninitialized-read
# at: uninit_local_replay.cu:3
source: uninit_local_replay.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 4, args: [out]}
  - check: {buffer: out, equals: [1, 1, 1, 1]}
