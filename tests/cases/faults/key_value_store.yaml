# expect: data-race
# at: key_value_store.cuh:26 key_value_store.cuh:33
# report: slots[
# compiler: nvcc
source: key_value_store.cuh
buffers:
  keys: {type: u32, values: [8, 1, 10, 3, 4, 5, 6, 7]}
  values: {type: __half, values: [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]}
kernels:
  - {id: store, handler: look_up_keys, block_size: 64, state: {keys: keys, values: values}}
steps:
  - send: {to: store, message: {count: 3, keys: [10, 2, 7], scale: 2}, repeat: 3}
  - receive: {from: store, count: 3, expect: {hit_count: 2, hit_keys: [10, 7], sum: 11}}
