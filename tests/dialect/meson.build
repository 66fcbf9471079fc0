suites += {
  'dialect': executable('dialect_test',
    'cases_test.cpp',
    'hosted_test.cpp',
    'language_test.cpp',
    'litmus_test.cpp',
    'nvcc_parity_test.cpp',
    cpp_args: ['-DRINGSIM_TOOL="@0@"'.format(ringsim_tool.full_path())],
    include_directories: include_directories('../../include/ringsim/dialect/include'),
    dependencies: [test_dep, json],
    link_depends: ringsim_tool,
    override_options: test_options,
  ),
}
