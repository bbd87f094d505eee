tap_programs += {
  'algebra': executable(
    'algebra_test',
    'failures.c',
    'grids.c',
    'kinds.c',
    'memory.c',
    'order.c',
    'replicated.c',
    'specimens.c',
    'splits.c',
    dependencies: [runner_dep, heap_spy_dep],
  ),
  'interning': executable('interning', 'specimens.c', 'threads.c', dependencies: runner_dep),
}
thread_programs += {'interning': tap_programs['interning']}
