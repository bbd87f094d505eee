driver_kit_dep = declare_dependency(
  link_with: static_library('driver_kit', 'graph_kit.c', 'kit.c', dependencies: berth_internal_dep),
)

criterion_programs += {
  'sim': executable(
    'sim',
    'calibration.c',
    'collectives.c',
    'faults.c',
    'graph_lives.c',
    'graph_races.c',
    'graph_runs.c',
    'green.c',
    'handles.c',
    'history.c',
    'kernels.c',
    'loops.c',
    'mappings.c',
    'memory.c',
    'node.c',
    'races.c',
    'time.c',
    'timing_only.c',
    dependencies: [criterion_fixtures_dep, driver_kit_dep],
  ),
}

sim_threads = {'sim_threads': executable('sim_threads', 'threads.c', dependencies: berth_internal_dep)}
plain_programs += sim_threads
thread_programs += sim_threads
