suites += {
  'debug': executable('debug_test',
    'gdb_test.cpp',
    'timeline_test.cpp',
    dependencies: [test_dep, json],
    cpp_args: ['-DRINGSIM_PROGRAM="@0@"'.format(ringsim_tool.full_path())],
    link_depends: ringsim_tool,
    override_options: test_options,
  ),
}
