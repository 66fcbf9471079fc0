suites += {
  'report': executable('report_test',
    'format_test.cpp',
    dependencies: [test_dep, json],
    override_options: test_options,
  ),
}
