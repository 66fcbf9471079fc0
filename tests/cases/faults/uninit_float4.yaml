# expect: uninitialized-read
# at: uninit_float4.cu:6
# report: of tile[
source: uninit_float4.cu
buffers:
  out: {type: f32, count: 32}
steps:
  - launch: {kernel: run_kernel, block: 32, args: [out]}
