suites += {
  'runtime': executable('runtime_test',
    'exec_test.cpp',
    'toolchain_test.cpp',
    dependencies: test_dep,
    cpp_args: ['-DRINGSIM_BUILD_DIRECTORY="@0@"'.format(meson.project_build_root())],
    link_depends: [ringsim_tool, ringsim_nvcc, libringsim_cudart],
    override_options: test_options,
  ),
}
