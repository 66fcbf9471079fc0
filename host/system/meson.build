library_units += {
  'host-system': files(
    'files.cpp',
    'forked_peer.cpp',
    'format_instantiation.cpp',
    'output_file.cpp',
    'process.cpp',
    'text.cpp',
    'wording.cpp',
  ),
}
