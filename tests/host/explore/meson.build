suites += {
  'explore': executable('explore_test',
    'explore_schedules_test.cpp',
    'seeds_test.cpp',
    dependencies: [test_dep, ringsim_testing_dep],
    override_options: test_options,
  ),
}
