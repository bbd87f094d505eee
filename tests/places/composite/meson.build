tap_programs += {
  'composite': executable(
    'composite_test',
    'cases.c',
    'mosaics.c',
    'partitions.c',
    'plans.c',
    'seams.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
