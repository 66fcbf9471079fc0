library_units += {
  'host-runtime': files(
    'fork_server.cpp',
    'host_symbolizer.cpp',
    'inspection.cpp',
    'program_workload.cpp',
    'protocol.cpp',
    'toolchain.cpp',
  ),
}
