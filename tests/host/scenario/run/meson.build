suites += {
  'scenario-run': executable('scenario_workload_test', 'scenario_workload_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
