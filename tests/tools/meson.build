suites += {
  'tools': executable('tools-tests',
    'command_line_test.cpp',
    'diff_test.cpp',
    'fuzz_test.cpp',
    'schedule_options_test.cpp',
    dependencies: [test_dep, json],
    cpp_args: ['-DRINGSIM_PROGRAM="@0@"'.format(ringsim_tool.full_path())],
    link_depends: ringsim_tool,
    override_options: test_options,
  ),
}
