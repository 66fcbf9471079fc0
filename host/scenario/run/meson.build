library_units += {
  'host-scenario-run': files(
    'buffer_contents.cpp',
    'checks.cpp',
    'match.cpp',
    'match_unordered.cpp',
    'plan.cpp',
    'readback.cpp',
    'reply_checker.cpp',
    'request_sender.cpp',
    'scenario_workload.cpp',
    'suppression.cpp',
    'units.cpp',
  ),
}
