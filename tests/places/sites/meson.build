tap_programs += {
  'sites': executable(
    'sites_test',
    'confinement.c',
    'failures.c',
    'greens.c',
    'probes.c',
    'splits.c',
    'streams.c',
    'tasks.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
thread_programs += {'sites': tap_programs['sites']}
