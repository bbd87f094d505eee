tap_programs += {
  'composite': executable(
    'composite_test',
    'cases.c',
    'partitions.c',
    'plans.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
