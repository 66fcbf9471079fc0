# expect: pass
source: small_atomic_state.cuh
kernels: [{id: k, handler: handle, block_size: 1, state: {flags: [false, true], count: 1}}]
steps:
  - send: {to: k, message: {id: 1, value: {re: 3, im: 4}}}
  - receive: {from: k, expect: {request_bytes: 16, state_bytes: 12, norm: 25}}
  - check: {kernel: k, state: {flags: [true, false], count: -2}}
