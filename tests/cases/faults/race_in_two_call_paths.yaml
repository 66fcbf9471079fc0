# expect: data-race
# at: race_in_two_call_paths.cu:2
# report: race_in_two_call_paths.cu:6
# report: race_in_two_call_paths.cu:7
# report: race_in_two_call_paths.cu:3
source: race_in_two_call_paths.cu
buffers:
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 2, args: [out]}
