project('ringsim', 'cpp',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.4.0',
  default_options: ['cpp_std=c++23', 'optimization=2', 'debug=false', 'warning_level=2', 'pkgconfig.relocatable=true'],
)

cpp = meson.get_compiler('cpp')
if cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>').to_int() < 16
  error('ringsim needs GCC 16 or later, and CXX is @0@ @1@'.format(cpp.get_id(), cpp.version()))
endif
# Designated initialisers omit the fields that keep their defaults.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
# g++ takes each source of a unity build for a header.
add_project_arguments(cpp.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')

# A program that includes a handler needs the dialect's <cuda/atomic> and the like.
dialect_directory = 'ringsim/dialect/include'
public_includes = [
  include_directories('include'),
  include_directories('include' / dialect_directory, is_system: true),
]
internal_headers = declare_dependency(
  include_directories: include_directories('.', 'include'),
  compile_args: ['-include', 'host/system/format_instantiation.hpp'],
)

json = dependency('nlohmann_json', include_type: 'system')
library_deps = [
  json,
  dependency('yaml-cpp', include_type: 'system'),
  dependency('boost', modules: ['context', 'fiber'], include_type: 'system'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('libxxhash'),
  dependency('dl'),
]

# A parent project gets a fast simulator, whatever its own build type. Without b_ndebug, Meson
# enables the assertions of libstdc++.
optimized = ['b_ndebug=true'] + (meson.is_subproject() ? ['optimization=2'] : [])
# Each directory is one translation unit. Most of a file's compile time goes to its headers.
unity = ['unity=on', 'unity_size=100']

# Installed files find each other by relative paths, so that the tree can be moved.
lib_to_prefix = ''
foreach _ : get_option('libdir').split('/')
  lib_to_prefix += '../'
endforeach
# The first directory is where the Debian package may carry GCC's runtime libraries.
tool_rpath = '$ORIGIN/../@0@/ringsim:$ORIGIN/../@0@'.format(get_option('libdir'))

# Each directory adds a {name: sources} entry.
library_units = {}
# Packing neighbouring fields into vectors makes loads wait for the narrow stores before them.
library_args = ['-fno-semantic-interposition', '-fno-tree-slp-vectorize']
subdir('host')
subdir('sim')
subdir('cuda')

library_archives = []
foreach name, sources : library_units
  library_archives += static_library(name, sources,
    dependencies: [internal_headers, library_deps],
    cpp_args: library_args + '-fcf-protection=none',
    override_options: optimized + unity,
  )
endforeach

# Shared, because compiled kernels find the simulator's entry points in it when they are loaded.
libringsim = shared_library('ringsim',
  link_whole: library_archives,
  dependencies: library_deps,
  link_args: ['-Wl,-Bsymbolic'],
  install_rpath: '$ORIGIN/ringsim',
  install: true,
)
# The library compiles kernels against the headers, and finds them through a link beside itself.
run_command('ln', '-sfn', meson.current_source_dir() / 'include', meson.current_build_dir() / 'libringsim.headers', check: true)

ringsim_dep = declare_dependency(include_directories: public_includes, link_with: libringsim)
with_tests = get_option('tests') and not meson.is_subproject()
gtest_main = dependency('gtest_main', required: with_tests)
rapidcheck = cpp.find_library('rapidcheck', required: with_tests)
ringsim_testing_dep = declare_dependency(dependencies: [ringsim_dep, gtest_main, rapidcheck])
internal_dep = declare_dependency(dependencies: [internal_headers, ringsim_dep])

subdir('host/runtime/cudart')
subdir('tools')
subdir('tools/package')
if with_tests
  subdir('tests')
endif
