# expect: expectation
# at: half_types.yaml:13
# report: 0.75
source: half_types.cu
buffers:
  in: {type: f16, count: 4, fill: iota}
  out: {type: bf16, count: 4}
  pairs: {type: __half2, count: 4, fill: 0.1}
steps:
  - launch: {kernel: run_kernel, block: 4, args: [in, out, pairs, 0.25]}
  - check: {buffer: pairs, offset: 3, equals: [{x: 0.1, y: 3}]}
  - check: {buffer: out, equals: [0, 0.26, 0.5, 0.76], tolerance: 0.02}
  - check: {buffer: out, offset: 3, equals: [0.8]}
