tap_programs += {
  'topologies': executable(
    'topologies',
    'machine_files.c',
    'machine_limits.c',
    'nodes.c',
    'queries.c',
    'routes.c',
    'topologies.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
