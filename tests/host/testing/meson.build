suites += {
  'testing': executable('testing-tests',
    'generate_test.cpp',
    'property_test.cpp',
    dependencies: [test_dep, ringsim_testing_dep],
    override_options: test_options,
  ),
  # Built with only the public headers.
  'scenarios': executable('scenario-properties',
    '../../../scenarios/add_up_test.cpp',
    '../../../scenarios/applications_test.cpp',
    dependencies: ringsim_testing_dep,
    override_options: test_options,
  ),
}
