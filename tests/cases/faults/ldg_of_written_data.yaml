# expect: data-race or assertion
# at: ldg_of_written_data.cu:5 ldg_of_written_data.cu:14
source: ldg_of_written_data.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, grid: 2, cooperative: true, args: [out]}
