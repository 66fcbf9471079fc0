subdir('timeline')

# One translation unit with timeline/, so that the JSON library is instantiated once.
library_units += {
  'host-report': timeline_sources + files(
    'counterexample.cpp',
    'finding.cpp',
    'format.cpp',
    'github_format.cpp',
    'json_format.cpp',
    'junit_format.cpp',
    'report.cpp',
    'sarif_format.cpp',
    'text_format.cpp',
  ),
}
