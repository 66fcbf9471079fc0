# What a program that is built with ringsim-nvcc links in place of NVIDIA's libcudart. libringsim.so
# finds this directory through a link beside itself.
runtime_directory = get_option('libdir') / 'libringsim.runtime'
libringsim_cudart = shared_library('ringsim-cudart',
  'access_hooks.cpp',
  'atomic_hooks.cpp',
  'call_sites.cpp',
  'copy_api.cpp',
  'cuda_context.cpp',
  'device_api.cpp',
  'device_image.cpp',
  'fat_binary.cpp',
  'fault_signals.cpp',
  'launch_api.cpp',
  'locks.cpp',
  'memory_api.cpp',
  'process.cpp',
  'remote_explorer.cpp',
  'startup.cpp',
  'stream_api.cpp',
  'threads.cpp',
  'time.cpp',
  dependencies: [internal_dep, library_deps, dependency('threads')],
  # The hooks read their callers' frames, and this library defines memcpy and read.
  cpp_args: ['-fno-omit-frame-pointer', '-ftls-model=initial-exec', '-U_FORTIFY_SOURCE'],
  gnu_symbol_visibility: 'hidden',
  override_options: optimized + unity + ['optimization=1'],
  install: true,
  install_dir: runtime_directory,
  install_rpath: '$ORIGIN/../ringsim:$ORIGIN/..',
)

foreach name : ['libcudart.so', 'libcudart_static.a']
  configure_file(input: 'libcudart.ld', output: name, copy: true, install_dir: runtime_directory)
endforeach
install_symlink('ringsim',
  pointing_to: '../' + lib_to_prefix + get_option('bindir') / 'ringsim',
  install_dir: runtime_directory,
)
run_command('ln', '-sfn', meson.project_build_root() / 'ringsim', meson.current_build_dir() / 'ringsim', check: true)
run_command('ln', '-sfn', 'host/runtime/cudart', meson.project_build_root() / 'libringsim.runtime', check: true)
