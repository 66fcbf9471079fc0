# Neither program is built by default. `tools/dev bench` builds and runs the first.
opencl = dependency('OpenCL', required: false, include_type: 'system')
if opencl.found() and rapidcheck.found()
  peer = executable('ringsim-bench-opencl', 'opencl_peer.cpp', 'workload.cpp',
    dependencies: [internal_dep, opencl],
    cpp_args: ['-DCL_TARGET_OPENCL_VERSION=120'],
    build_by_default: false,
  )
  executable('ringsim-bench',
    'chart.cpp',
    'interfaces.cpp',
    'kernels.cpp',
    'main.cpp',
    'measure.cpp',
    'messages.cpp',
    'scaling.cpp',
    'search.cpp',
    'table.cpp',
    'traffic.cpp',
    'turnaround.cpp',
    'workload.cpp',
    'workloads.cpp',
    dependencies: [internal_dep, json, rapidcheck, dependency('CLI11', include_type: 'system')],
    cpp_args: [
      '-Wno-free-nonheap-object',  # a false positive of GCC 16 in std::vector
      '-DRINGSIM_BENCH_DIRECTORY="@0@"'.format(meson.current_source_dir()),
      '-DRINGSIM_BENCH_PEER="@0@"'.format(peer.full_path()),
      '-DRINGSIM_TOOL="@0@"'.format(ringsim_tool.full_path()),
    ],
    link_depends: peer,
    build_by_default: false,
  )
endif

executable('ringsim-litmus', 'litmus/main.cpp', 'litmus/translate.cpp', 'table.cpp',
  dependencies: [internal_dep, dependency('CLI11', include_type: 'system')],
  build_by_default: false,
)
