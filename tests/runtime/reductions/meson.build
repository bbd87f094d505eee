tap_programs += {
  'reductions': executable(
    'reductions',
    ['commuting.c', 'copies.c', 'reducers.c', 'setbacks.c', 'sums.c', 'tiles.c', 'totals.c'],
    dependencies: [runner_dep, heap_spy_dep],
  ),
}
thread_programs += {'reductions': tap_programs['reductions']}
