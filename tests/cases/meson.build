suites += {
  'faults': executable('faults_test',
    'faults_test.cpp',
    cpp_args: ['-DRINGSIM_TOOL="@0@"'.format(ringsim_tool.full_path())],
    dependencies: [test_dep, json],
    link_depends: ringsim_tool,
    override_options: test_options,
  ),
}
