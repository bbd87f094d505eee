spread_dep = declare_dependency(
  link_with: static_library(
    'spread',
    'random/box_steps.c',
    'random/data_steps.c',
    'random/holdings.c',
    'random/list_steps.c',
    'random/programs.c',
    'random/task_steps.c',
    dependencies: fixtures_dep,
  ),
  dependencies: random_dep,
)
tap_programs += {
  'random-ranks': executable(
    'random-ranks',
    'random/on_threads.c',
    dependencies: [spread_dep, runner_dep],
  ),
}
thread_programs += {'random-ranks': tap_programs['random-ranks']}

ranks = files(
  'boxes.c',
  'callers.c',
  'copies.c',
  'creation.c',
  'divergence.c',
  'failures.c',
  'owned.c',
  'owners.c',
  'setbacks.c',
)
tap_programs += {'ranks': executable('ranks', ranks, dependencies: [runner_dep, heap_spy_dep])}
thread_programs += {'ranks': tap_programs['ranks']}

if mpi.found()
  # The fixtures bring the core with its inner symbols, so this does not take berth_mpi_dep's.
  random_mpi = executable(
    'random-mpi',
    'random/on_mpi.c',
    link_with: mpi_static,
    dependencies: [spread_dep, mpi],
  )
endif
foreach count : ['1', '2', '3', '4']
  test(
    'random-mpi-' + count,
    mpi.found() ? files('../../mpi/launch') : find_program('sh'),
    args: mpi.found() ? [count, random_mpi] : ['-c', 'echo built without MPI; exit 77'],
    timeout: 900,
  )
endforeach
