suites += {
  'host': executable('host_test',
    'finding_test.cpp',
    'frontend/cache_test.cpp',
    'frontend/instrumentation_test.cpp',
    'frontend/program_test.cpp',
    'frontend/toolchain_test.cpp',
    'system/process_test.cpp',
    'reflection/type_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
subdir('explore')
subdir('runtime')
subdir('scenario/gpu')
subdir('scenario/run')
subdir('testing')
subdir('frontend/ptx')
