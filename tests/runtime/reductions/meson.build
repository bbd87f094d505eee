reductions = files(
  'commuting.c',
  'copies.c',
  'reducers.c',
  'setbacks.c',
  'sums.c',
  'threads.c',
  'tiles.c',
  'totals.c',
)
tap_programs += {
  'reductions': executable('reductions', reductions, dependencies: [runner_dep, heap_spy_dep]),
}
thread_programs += {'reductions': tap_programs['reductions']}
