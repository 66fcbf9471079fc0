library_units += {
  'host-testing': files(
    'array_lengths.cpp',
    'explore.cpp',
    'message_space.cpp',
    'replies.cpp',
    'requests.cpp',
    'sequence.cpp',
    'shrink.cpp',
  ),
}
