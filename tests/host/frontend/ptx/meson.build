suites += {
  'ptx': executable('ptx_test',
    'errors_test.cpp',
    'instructions_test.cpp',
    'libraries_test.cpp',
    'synchronization_test.cpp',
    dependencies: test_dep,
    cpp_args: '-DRINGSIM_TOOL="@0@"'.format(ringsim_tool.full_path()),
    link_depends: ringsim_tool,
    override_options: test_options + unity,
  ),
}

if cpp.get_id() == 'clang'
  sanitizers = ['-g', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  executable('parser-fuzzer', 'parser_fuzzer.cpp', library_units['host-frontend-ptx'],
    dependencies: [internal_dep, library_deps],
    cpp_args: sanitizers,
    link_args: sanitizers,
    override_options: ['b_lundef=false', 'optimization=1'] + unity,
    build_by_default: false,
  )
endif
