library_units += {
  'cuda': files(
    'backend.cpp',
    'context.cpp',
    'driver.cpp',
    'failures.cpp',
    'layout_assertions.cpp',
    'nvcc.cpp',
    'stack_analysis.cpp',
  ),
}
