suites += {
  'package': executable('package_test', 'package_test.cpp',
    cpp_args: '-DRINGSIM_BUILD_DIRECTORY="@0@"'.format(meson.project_build_root()),
    dependencies: test_dep,
    override_options: test_options,
  ),
}
