# expect: hang
# report: later write to fifo[0].tail
# Block 1 replaces the host proxy thread.
source: slot_clear_after_tail.cu
buffers:
  fifo: {type: Fifo, count: 1, fill: 0}
steps:
  - launch: {kernel: run_producer_and_proxy, grid: 2, block: 1, args: [fifo]}
  - check: {buffer: fifo, equals: [{sum: 21}]}
