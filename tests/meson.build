test_dep = declare_dependency(
  dependencies: [internal_dep, dependency('gtest_main'), dependency('gmock')],
)
test_options = ['optimization=0']
test_env = {
  'RC_PARAMS': 'seed=1',
  'XDG_CACHE_HOME': meson.project_build_root() / 'test-cache',
}

# Each directory adds {name: executable} entries. They run in the root of the source tree.
suites = {}
subdir('cases')
subdir('cuda')
subdir('dialect')
subdir('docs')
subdir('host')
subdir('sim')
subdir('host/report')
subdir('host/ring')
subdir('host/scenario')
subdir('layering')
subdir('package')
subdir('tools')
subdir('tools/debug')

foreach name, program : suites
  test(name, program,
    args: '--gtest_output=xml:' + meson.project_build_root() / name + '.xml',
    env: test_env,
    workdir: meson.project_source_root(),
    timeout: 900,
  )
endforeach
