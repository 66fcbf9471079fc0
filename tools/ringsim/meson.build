# `ringsim init` writes the schema, and `--debug` passes the script to gdb, so both are embedded.
foreach name, file : {
  'scenario_schema.inc': files('../../host/scenario/scenario.schema.json'),
  'gdb_script.inc': files('ringsim.gdb'),
}
  install_data(file, install_dir: get_option('datadir') / 'ringsim')
  configure_file(
    input: 'string_literal.inc.in',
    output: name,
    configuration: {'TEXT': import('fs').read(file)},
  )
endforeach

ringsim_tool = executable('ringsim',
  'debug.cpp',
  'exec_command.cpp',
  'fuzz_command.cpp',
  'gpu_commands.cpp',
  'init_command.cpp',
  'main.cpp',
  'options.cpp',
  'run_command.cpp',
  'search_flags.cpp',
  'terminal.cpp',
  dependencies: [internal_dep, dependency('CLI11', include_type: 'system'), dependency('threads')],
  cpp_args: ['-DRINGSIM_VERSION="@0@"'.format(meson.project_version())],
  override_options: optimized + unity,
  install: true,
  install_rpath: tool_rpath,
)
run_command('ln', '-sfn', 'tools/ringsim/ringsim', meson.project_build_root() / 'ringsim', check: true)
