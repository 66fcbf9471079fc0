library_units += {
  'host-frontend-source': files(
    'compile_source.cpp',
    'declaration_text.cpp',
    'diagnostics.cpp',
    'exports.cpp',
    'flags.cpp',
    'linker_script.cpp',
    'local_initialization.cpp',
    'source_module.cpp',
    'validation.cpp',
  ),
}
