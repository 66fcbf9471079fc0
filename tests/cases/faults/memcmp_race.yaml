# expect: data-race
# at: memcmp_race.cu:4 memcmp_race.cu:5
source: memcmp_race.cu
buffers:
  keys: {type: i32, count: 16, fill: 0}
  out: {type: i32, count: 64, fill: 0}
steps:
  - launch: {kernel: run_kernel, block: 2, args: [keys, out]}
