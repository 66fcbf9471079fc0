library_units += {
  'host-frontend': files(
    'cache.cpp',
    'elf.cpp',
    'frontend.cpp',
    'inputs.cpp',
    'nvcc.cpp',
    'program.cpp',
    'reflection.cpp',
    'system_headers.cpp',
  ),
}
subdir('ptx')
subdir('source')
