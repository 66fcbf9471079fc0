library_units += {
  'host-explore': files(
    'compare.cpp',
    'differential.cpp',
    'exhaustive.cpp',
    'explorer.cpp',
    'gpu_run.cpp',
    'run_schedule.cpp',
    'schedule_file.cpp',
    'schedule_shrinking.cpp',
    'seeds.cpp',
    'uninitialized_data.cpp',
    'worker_pool.cpp',
  ),
}
