suites += {
  'scenario-gpu': executable('diff_test', 'diff_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
