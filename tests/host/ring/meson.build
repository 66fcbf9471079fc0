suites += {
  'ring': executable('ring_test',
    'context_test.cpp',
    'faults_test.cpp',
    'host_api_test.cpp',
    'lost_message_test.cpp',
    'k2k_test.cpp',
    'overloads_test.cpp',
    'translator_test.cpp',
    dependencies: test_dep,
    override_options: test_options,
  ),
}
