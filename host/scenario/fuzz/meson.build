library_units += {
  'host-scenario-fuzz': files(
    'case_shrinking.cpp',
    'fuzz_case.cpp',
    'fuzz_target.cpp',
    'fuzzer.cpp',
  ),
}
