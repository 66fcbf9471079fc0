library_units += {
  'host-ring': files(
    'config.cpp',
    'control_block.cpp',
    'device.cpp',
    'finding_annotator.cpp',
    'host_threads.cpp',
    'kernel.cpp',
    'names.cpp',
    'resident_kernel.cpp',
    'ring_types.cpp',
    'session.cpp',
    'signature.cpp',
    'traffic_decoder.cpp',
    'translator.cpp',
    'undefined_values.cpp',
  ),
}
