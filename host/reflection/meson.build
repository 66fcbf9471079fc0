library_units += {
  'host-reflection': files(
    'debug_info.cpp',
    'layout.cpp',
    'local_variables.cpp',
    'pointer_binding.cpp',
    'type_reader.cpp',
    'value.cpp',
  ),
}
