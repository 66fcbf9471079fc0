# How other projects find ringsim: as a Meson subproject, through pkg-config, or through CMake.
meson.override_find_program('ringsim', ringsim_tool)
meson.override_dependency('ringsim', ringsim_dep)
meson.override_dependency('ringsim-headers', declare_dependency(include_directories: public_includes[0]))
if gtest_main.found() and rapidcheck.found()
  meson.override_dependency('ringsim-testing', ringsim_testing_dep)
endif

# For a parent project: emit_cuda.process('NAME.yaml') generates NAME.cuh.
emit_cuda = generator(ringsim_tool,
  output: '@BASENAME@.cuh',
  depfile: '@BASENAME@.d',
  arguments: ['emit-cuda', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '@EXTRA_ARGS@'],
)

install_subdir('../../include/ringsim', install_dir: get_option('includedir'))
install_symlink('libringsim.headers',
  pointing_to: lib_to_prefix + get_option('includedir'),
  install_dir: get_option('libdir'),
)
install_data('../../LICENSE', install_dir: get_option('datadir') / 'doc/ringsim', rename: 'copyright')

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'ringsim',
  description: 'Runs CUDA kernels and ring handlers on a simulated or a real GPU',
  extra_cflags: ['-std=c++20', '-isystem${dialectdir}'],
  requires: 'ringsim-headers',
  libraries: [libringsim, '-Wl,-rpath,${runpath}/ringsim:${runpath}'],
  variables: {'runpath': '${libdir}', 'dialectdir': '${includedir}' / dialect_directory},
  uninstalled_variables: {'runpath': '${prefix}', 'dialectdir': meson.project_source_root() / 'include' / dialect_directory},
)
pkgconfig.generate(
  name: 'ringsim-headers',
  description: 'The headers that a program needs to ship a ring handler',
  extra_cflags: '-I${headerdir}',
  variables: {'headerdir': '${includedir}'},
  uninstalled_variables: {'headerdir': meson.project_source_root() / 'include'},
)
pkgconfig.generate(
  name: 'ringsim-testing',
  description: 'Property tests of ring handlers, on GoogleTest and rapidcheck',
  requires: ['ringsim', 'gtest_main'],
  libraries: '-lrapidcheck',
)

foreach name : ['ringsim-config.cmake', 'ringsim-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'lib_to_prefix': lib_to_prefix,
      'bindir': get_option('bindir'),
      'includedir': get_option('includedir'),
      'dialect_directory': dialect_directory,
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/ringsim',
  )
endforeach
