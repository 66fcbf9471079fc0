library_units += {
  'host-scenario-gpu': files(
    'cuda_export.cpp',
    'diff.cpp',
    'recording.cpp',
  ),
}
