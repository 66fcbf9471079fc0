# expect: pass
source: local_pointers.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 4, args: [out, 4]}
