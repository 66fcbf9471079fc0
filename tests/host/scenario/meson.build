suites += {
  'scenario': executable('scenario_test',
    'data_test.cpp',
    'reader_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}

if cpp.get_id() == 'clang'
  sanitizers = ['-g', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  executable('reader-fuzzer', 'reader_fuzzer.cpp', library_units['host-scenario'],
    dependencies: [internal_dep, library_deps],
    cpp_args: sanitizers,
    link_args: sanitizers,
    override_options: ['b_lundef=false', 'optimization=1'],
    build_by_default: false,
  )
endif
