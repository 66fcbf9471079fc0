suites += {
  'scheduling': executable('scheduling_test',
    'exhaustive_test.cpp',
    'strategy_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
