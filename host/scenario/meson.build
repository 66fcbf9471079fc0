library_units += {
  'host-scenario': files(
    'data_file.cpp',
    'encode.cpp',
    'json_line.cpp',
    'matrix.cpp',
    'npy.cpp',
    'number.cpp',
    'read.cpp',
    'read_step.cpp',
    'section.cpp',
    'tree_builder.cpp',
    'value.cpp',
    'write.cpp',
    'yaml.cpp',
  ),
}
subdir('run')
subdir('fuzz')
subdir('gpu')
