# expect: uninitialized-read
# at: uninit_reply.cuh:13
source: uninit_reply.cuh
kernels: [{id: filler, handler: fill_reply, block_size: 1}]
steps:
  - send: {to: filler, message: {count: 2}}
  - receive: {from: filler, expect: {values: [0, 1, 0, 0]}}
