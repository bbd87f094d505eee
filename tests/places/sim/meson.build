criterion_programs += {
  'sim': executable(
    'sim',
    'calibration.c',
    'captures.c',
    'collectives.c',
    'faults.c',
    'graph_kit.c',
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
    dependencies: [berth_internal_dep, criterion_dep],
  ),
}

sim_threads = {'sim_threads': executable('sim_threads', 'threads.c', dependencies: berth_internal_dep)}
plain_programs += sim_threads
thread_programs += sim_threads
