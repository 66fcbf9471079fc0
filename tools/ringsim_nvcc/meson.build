ringsim_nvcc = executable('ringsim-nvcc', 'main.cpp',
  dependencies: internal_dep,
  override_options: optimized + ['optimization=0'],
  install: true,
  install_rpath: tool_rpath,
)
run_command('ln', '-sfn', 'tools/ringsim_nvcc/ringsim-nvcc', meson.project_build_root() / 'ringsim-nvcc', check: true)
