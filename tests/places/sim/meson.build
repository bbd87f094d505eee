criterion_programs += {
  'sim': executable(
    'sim',
    'faults.c',
    'handles.c',
    'history.c',
    'memory.c',
    'node.c',
    'races.c',
    'time.c',
    dependencies: [berth_internal_dep, criterion_dep],
  ),
}

sim_threads = {'sim_threads': executable('sim_threads', 'threads.c', dependencies: berth_internal_dep)}
plain_programs += sim_threads
thread_programs += sim_threads
