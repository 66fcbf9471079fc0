source: a.hpp
defines: [FAST, "NAME=\"a b\""]
include_dirs: [include]
schedules: 7
device: {resident_blocks: 2, multiprocessors: 3, blocks_per_multiprocessor: 4, threads_per_multiprocessor: 512, shared_bytes_per_multiprocessor: 4096, stack_bytes: 65536, block_order: any}
kernels:
  - id: book
    handler: "shop::match<4, int>"
    source: b.hpp
    block_size: 32
    grid_size: 2
    cooperative_groups: true
    queue_capacity: 8
    enable_k2k: true
    enable_hlc: false
    message_size: 64
    response_size: 128
    idle_sleep_ns: 0
    shared_bytes: 256
    domain: OrderMatching
    metrics_capacity: 16
    state: {id: 18446744073709551615, price: 1.5, levels: [1, -2], side: Sell, open: true, mark: x, name: "a: b"}
    ranges: {id: [0, 18446744073709551615], price: [-0.5, 2.25]}
    ignore: [stamp]
    lengths: {values: count}
  - id: "null"
    handler: other
    dispatch: thread
buffers:
  a: {type: u32, count: 4, fill: iota}
  b: {type: f32, values: [1.5, .nan]}
  c: {type: Order, file: c.npy}
suppressions:
  - kind: data-race
    at: ["a.hpp:3", b.hpp]
    reason: "both write \"1\""
steps:
  - send: {to: book, message: {id: 1}, repeat: 3}
  - send: {to: book, messages: [{id: 1}, {}]}
  - send: {to: book, file: orders.jsonl}
  - receive: {from: book, count: 2, unordered: true, expect: [{id: 1}, {id: 2}], tolerance: 0.5}
  - receive: {from: book, expect_file: replies.jsonl}
  - launch: {kernel: k, source: k.cu, grid: [2, 3, 1], block: 32, args: [a, null, 4], shared_bytes: 8, cooperative: true}
  - check: {buffer: a, offset: 1, equals: [1, 2], tolerance: 0.25}
  - check: {buffer: b, equals_file: b.txt}
  - check: {kernel: book, state: {id: 1}, control: {error_count: 0}, metrics: {orders: 7}, alerts: []}
  - deactivate: book
  - activate: book
  - terminate: book
