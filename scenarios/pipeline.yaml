# Sensor 1 heats up and cools down. Sensor 2 exceeds the limit only in its glitches.
source: pipeline.hpp
kernels:
  - id: filter
    handler: pipeline::filter
    block_size: 32
    enable_k2k: true
    ranges: {sensor: [0, 3], count: [0, 32], values: [-100, 200]}
  - {id: aggregate, handler: pipeline::aggregate, block_size: 32, enable_k2k: true, queue_capacity: 2}
  - {id: alert, handler: pipeline::alert, block_size: 1, enable_k2k: true, state: {limit: 80}}
steps:
  - send: {to: filter, message: {sensor: 1, count: 4, values: [84, 86, 88, 90]}}
  - send: {to: filter, message: {sensor: 2, count: 6, values: [20, 9999, 22, 21, 9999, 25]}, repeat: 4}
  - receive: {from: alert, count: 0}

  - send: {to: filter, message: {sensor: 1, count: 5, values: [92, -9999, 94, 96, 98]}}
  - receive: {from: alert, expect: {sensor: 1, hot: true, mean: 91}}

  - send: {to: filter, message: {sensor: 1, count: 2, values: [95, 97]}, repeat: 20}    # still hot
  - send: {to: filter, message: {sensor: 1, count: 8, values: [70, 66, 62, 58, 54, 50, 46, 42]}}
  - receive: {from: alert, expect: {sensor: 1, hot: false, mean: 56}}

  - check: {kernel: filter, metrics: {glitches: 9}}
  - check: {kernel: alert, alerts: [{severity: Warning}], control: {messages_processed: 9}}
