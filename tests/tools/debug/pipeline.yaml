source: pipeline.hpp
kernels:
  - {id: scaler, handler: scale, block_size: 32, enable_k2k: true, queue_capacity: 4}
  - {id: adder, handler: add_up, block_size: 64, enable_k2k: true, queue_capacity: 4}
steps:
  - send: {to: scaler, message: {sum: 1}, repeat: 3}
  - receive: {from: adder, count: 3, expect: {sum: 64}}
