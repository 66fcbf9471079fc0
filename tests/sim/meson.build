suites += {
  'sim': executable('sim_test',
    'debug_build_test.cpp',
    'execution_test.cpp',
    'kernel_file.cpp',
    'memory_test.cpp',
    'progress_test.cpp',
    'race_checker_test.cpp',
    'warp_state_test.cpp',
    dependencies: [test_dep, cpp.find_library('rapidcheck')],
    override_options: test_options,
  ),
}
subdir('scheduling')
