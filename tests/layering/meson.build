suites += {
  'layering': executable('layering_test', 'layering_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
