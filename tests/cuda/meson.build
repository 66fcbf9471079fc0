suites += {
  'cuda': executable('cuda_test',
    'backend_test.cpp',
    'emit_test.cpp',
    'hardware_test.cpp',
    'layout_test.cpp',
    'property_test.cpp',
    'recorded_hardware_test.cpp',
    'stack_test.cpp',
    dependencies: [test_dep, ringsim_testing_dep],
    override_options: test_options,
  ),
}
